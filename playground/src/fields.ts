// The fields beside the buttons: one for each constant, the options, and the role to play.

import type { Analysis, Flags } from "./checker/protocol";
import { byId, element } from "./dom";
import { SWITCHES, type Settings } from "./sheet";

const input = (id: string) => byId(id, HTMLInputElement);

export class Fields {
  /** A constant keeps its value while an edit makes it vanish for a moment. */
  private values = new Map<string, string>();
  private declared: Analysis["constants"] = [];
  private isRulesheet = false;
  private readonly roles = byId("role", HTMLSelectElement);

  constructor(onChange: () => void) {
    byId("settings", HTMLElement).addEventListener("input", onChange);
  }

  get settings(): Settings {
    const switches = SWITCHES.filter((name) => input(name).checked);
    return { constants: [...this.values], names: input("names").value, find: input("find").value, switches };
  }

  set settings({ constants, names, find, switches }: Settings) {
    this.values = new Map(constants);
    this.showConstants([]);
    input("names").value = names;
    input("find").value = find;
    for (const name of SWITCHES) input(name).checked = switches.includes(name);
    // An option that changes the result should be in sight.
    byId("options", HTMLDetailsElement).open = Boolean(names || find || switches.length);
  }

  get role() {
    return Math.max(this.roles.selectedIndex, 0);
  }

  /** As `-D` takes them. */
  get constants() {
    const given = this.declared.map(([name]) => [name, this.values.get(name)?.trim()]);
    return given.filter(([, values]) => values).map((pair) => pair.join("="));
  }

  /** Those of the options that `command` has, and that are in sight. */
  flags(command: string): Flags {
    const { names, find, switches } = this.settings;
    const applies = (id: string) => {
      const { commands = "", language } = input(id).closest("label")?.dataset ?? {};
      return commands.split(" ").includes(command) && !(language && this.isRulesheet);
    };
    return {
      constants: this.constants,
      ...(applies("names") && { names: names.split(/[\s,]+/).filter(Boolean) }),
      ...(applies("find") && find.trim() !== "" && { find }),
      ...Object.fromEntries(switches.filter(applies).map((name) => [name, true])),
    };
  }

  /** Follows the text. */
  show({ language, constants, roles }: Analysis) {
    this.isRulesheet = language !== "riscal";
    document.body.dataset.showing = this.isRulesheet ? "rulesheet" : "riscal";
    const distinct = [...new Map(constants)];
    if (JSON.stringify(distinct) !== JSON.stringify(this.declared)) this.showConstants(distinct);
    if (roles.length > 0 && roles.join() !== Array.from(this.roles.options, (option) => option.value).join()) {
      this.roles.replaceChildren(...roles.map((role) => new Option(role, role)));
    }
  }

  private showConstants(constants: Analysis["constants"]) {
    this.declared = constants;
    const fields = constants.map(([name, otherwise]) => {
      const field = element("input", {
        name,
        value: this.values.get(name) ?? "",
        placeholder: otherwise ?? "?",
        required: otherwise === null,
        title: "A value, a range such as 2..5, or a list such as 3,5,8",
        autocomplete: "off",
        oninput: () => this.values.set(name, field.value),
      });
      return element("label", {}, `${name} =`, field);
    });
    byId("constants", HTMLElement).replaceChildren(...fields);
  }
}
