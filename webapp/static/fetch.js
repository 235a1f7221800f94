export const home = document.querySelector(".brand").getAttribute("href");

// The response, or null if the server refused or is gone: the page then keeps what it has.
export async function fetchQuietly(url) {
  const response = await fetch(url).catch(() => null);
  return response?.ok ? response : null;
}

// Only for this server's own pages, which have already escaped all that came from mail.
export async function fetchHtml(url) {
  const response = await fetchQuietly(url);
  if (!response) return null;
  const template = document.createElement("template");
  template.innerHTML = await response.text();
  return template.content;
}
