// Load the site's data on demand. Each data file is a script that calls `arrived`.
"use strict";

/** Its message is meant for the reader. */
class Problem extends Error {}
/** A file of the site cannot be read. */
class Damage extends Problem {}

const loads = new Map();
const arrivals = new Map();
const KEPT_SHARDS = 200;
let loadedBytes = 0;

function arrived(stamp, name, packed) {
  arrivals.set(name, { stamp, packed });
  loadedBytes += packed.length;
}

function load(name) {
  if (!loads.has(name)) {
    if (loads.size >= KEPT_SHARDS) loads.delete(loads.keys().next().value);
    const loading = runScript(name).then((arrival) => unpack(name, arrival));
    loading.catch(() => loads.delete(name));
    loads.set(name, loading);
  }
  return loads.get(name);
}

function runScript(name) {
  return new Promise((resolve) => {
    const script = document.createElement("script");
    script.onload = script.onerror = () => {
      script.remove();
      resolve(arrivals.get(name));
      arrivals.delete(name);
    };
    script.src = `data/${name}.js`;
    document.head.append(script);
  });
}

async function unpack(name, arrival) {
  const broken = `data/${name}.js is missing or damaged. Copy the whole folder, or export it again.`;
  if (!arrival) throw new Damage(broken);
  if (arrival.stamp !== document.getElementById("results").dataset.stamp) {
    throw new Damage("This folder holds files of another export. Reload the page.");
  }
  const inflater = new DecompressionStream("deflate");
  try {
    const bytes = fromBase85(arrival.packed.replaceAll("~", "\\"));
    return await new Response(new Blob([bytes]).stream().pipeThrough(inflater)).json();
  } catch {
    throw new Damage(broken);
  }
}

/** Undo `_base85` of shards.py. */
function fromBase85(text) {
  const words = new DataView(new ArrayBuffer(((text.length - 1) / 5) * 4));
  for (let word = 0, at = 1; at < text.length; word += 4) {
    let value = 0;
    for (const end = at + 5; at < end; at++) value = value * 85 + text.charCodeAt(at) - 40;
    words.setUint32(word, value);
  }
  return new Uint8Array(words.buffer, 0, words.byteLength - Number(text[0]));
}

/** The last place in a sorted list whose item is not after the value, or -1. */
function placeOf(sorted, value, isAfter = (a, b) => a > b) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isAfter(sorted[middle], value)) high = middle;
    else low = middle + 1;
  }
  return low - 1;
}

/** Terms are sorted by code point, whereas `>` compares UTF-16 units. */
function isAfterTerm(a, b) {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) > (b.codePointAt(at) ?? -1);
}

/** Each term that is `key`, or that begins with it and that `accepts` takes, with its slots. */
async function entriesOf(field, key, accepts) {
  const starts = await load(`${field}/index`);
  const entries = [];
  const first = placeOf(starts, key, isAfterTerm);
  for (let shard = first; starts[shard] !== undefined; shard++) {
    if (shard > first && !(accepts && starts[shard].startsWith(key))) break;
    const { terms, counts, gaps } = await load(`${field}/${shard}`);
    let start = 0;
    terms.forEach((term, place) => {
      const end = start + counts[place];
      if (accepts ? term.startsWith(key) && accepts(term) : term === key) {
        let slot = 0;
        entries.push([term, gaps.slice(start, end).map((gap) => (slot += gap))]);
      }
      start = end;
    });
  }
  return entries;
}

const slotsOf = async (...lookup) => (await entriesOf(...lookup)).flatMap(([, slots]) => slots);

/** Where a piece is, in a series such as "labels" or "bodies". */
async function locate(series, number) {
  const { starts, sizes } = await load(`${series}/index`);
  const shard = placeOf(starts, number);
  return { name: `${series}/${starts[shard]}`, place: number - starts[shard], size: sizes[shard] };
}

async function piece(series, number) {
  const { name, place } = await locate(series, number);
  return (await load(name))[place];
}

/** The export's facts and the tables of the query language, with each result's own slot. */
let site;

async function openSite() {
  if (site) return;
  const facts = await load("site");
  const starts = [0];
  for (const count of facts.counts) starts.push(starts.at(-1) + count + 1);
  site = { ...facts, starts };
}
