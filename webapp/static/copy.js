// The Copy buttons of an answer. Browsers lend the clipboard only to HTTPS and loopback pages.
const SHOWN_MS = 1500;

document.documentElement.classList.toggle("can-copy", isSecureContext);
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const code = target.previousElementSibling;
  const copied = await navigator.clipboard.writeText(code.textContent).then(() => true, () => false);
  if (!copied) return getSelection().selectAllChildren(code);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), SHOWN_MS);
});
