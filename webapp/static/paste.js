// A whole log would not fit in a URL, so send only what stands around its error.
// The server reads that as it would the log, and redirects to a shorter address still.
const given = document.querySelector("meta[name=log-markers]").content;
const { markers, colour, context, longest } = JSON.parse(given);

function excerpt(text) {
  const log = text.replace(new RegExp(colour, "g"), "");
  const find = (marker) => [...log.matchAll(new RegExp(marker, "g"))];
  const errors = [find(markers.compiler)[0] ?? find(markers.linker)[0], find(markers.exception).at(-1)];
  const around = ({ index }) => log.slice(Math.max(0, index - context), index + context);
  // Indents and the marks under a source line would take most of the URL.
  return errors.filter(Boolean).map(around).join("\n").replace(/[ ^~]{3,}/g, "  ");
}

for (const form of document.querySelectorAll("form[role=search]")) {
  // A box of one line would lose the line ends, so a log is searched for as it is pasted.
  form.elements.q.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text");
    if (!text.trim().includes("\n") && text.length <= context) return;
    // Of other text that is too long, enough is sent for the server to name its limit.
    const short = excerpt(text) || (text.length > longest ? text.slice(0, longest + 1) : "");
    if (!short) return;
    event.preventDefault();
    form.addEventListener("formdata", ({ formData }) => formData.set("q", short), { once: true });
    form.requestSubmit();
  });
}
