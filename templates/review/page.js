// Gives a class to the lines of one construct that have the same origin as the line of the event, and to no others.
function mark(event, name) {
  for (const line of document.querySelectorAll("." + name)) line.classList.remove(name);
  const line = event.target.closest("[data-origin]");
  if (!line) return [];
  const counterparts = line.closest("details").querySelectorAll(`[data-origin="${line.dataset.origin}"]`);
  for (const counterpart of counterparts) counterpart.classList.add(name);
  return [...counterparts].filter((counterpart) => counterpart.parentNode !== line.parentNode);
}

document.addEventListener("mouseover", (event) => mark(event, "pointed"));
document.addEventListener("click", (event) => {
  const across = mark(event, "held").find((line) => line.parentNode.matches(".listing"));
  across?.scrollIntoView({ block: "nearest" });
});
