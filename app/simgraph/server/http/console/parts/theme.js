// Light or dark: as the system has it, until the button says otherwise.

const CHOICE = "simgraph.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function themeSwitch(button) {
  const current = () => localStorage.getItem(CHOICE) ?? (systemIsDark.matches ? "dark" : "light");
  const apply = () => {
    document.documentElement.style.colorScheme = current();
    button.textContent = current() === "dark" ? "Light" : "Dark";
  };
  button.addEventListener("click", () => {
    localStorage.setItem(CHOICE, current() === "dark" ? "light" : "dark");
    apply();
  });
  systemIsDark.addEventListener("change", apply);
  apply();
}
