// In a long report, a day's table waits as text until the day is opened.
function unfold(day) {
  const table = day.querySelector("script");
  if (table) table.outerHTML = table.textContent;
}
for (const day of document.querySelectorAll("details")) day.addEventListener("toggle", () => unfold(day));

const player = document.querySelector("audio");
document.addEventListener("click", (click) => {
  const link = click.target.closest("a[data-at]");
  if (!link) return;
  click.preventDefault();
  player.hidden = false;
  player.src = `${link.getAttribute("href")}#t=${link.dataset.at}`;
  player.onerror = () => (link.textContent = "Missing");
  player.play().catch(() => {});
});
