// Where the reader is in a report: where it opens, and how that place outlasts a reload, a link and a saved copy.

/** Browsers refuse to change the address as often as a held key repeats. */
const ADDRESS_DELAY = 250;

/**
 * The first run in which a check starts to fail, or to have a trace. Failing that, the first failure, any other change,
 * or the first check with the most to show.
 * @param {Run[]} runs
 * @returns {Place}
 */
function mostTelling(runs) {
  const all = runs.flatMap((run, number) => run.checks.map((check, position) => ({ check, number, position })));
  const changes = all.filter(({ check }) => check.isChanged);
  const best =
    changes.find(({ check }) => check.failure) ??
    changes.find(({ check }) => check.traces.length > 0) ??
    all.find(({ check }) => check.failure) ??
    changes[0] ??
    all.find(({ check }) => check.traces.length > 0) ??
    all.find(({ check }) => check.status === "incomplete") ??
    all.find(({ check }) => check.status !== "skipped");
  return { run: best?.number ?? 0, check: best?.position ?? 0, trace: 0 };
}

/**
 * Tells this report from another that is later written to the same file, whose runs and steps are others.
 * @param {PageData} data
 */
function fingerprint({ source, imports, runs }) {
  const results = runs.map(({ constants, checks }) => [constants, checks.map(({ findings }) => findings)]);
  let hash = 0;
  for (const character of JSON.stringify([source, imports, results])) {
    hash = (Math.imul(hash, 31) + character.charCodeAt(0)) >>> 0;
  }
  return hash.toString(36);
}

/** Keeps a place in the address, and in the document for a copy that is saved. */
export class Bookmark {
  /** @param {PageData} data */
  constructor(data) {
    this.runs = data.runs;
    this.report = fingerprint(data);
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    this.timer = undefined;
  }

  /** @returns {Place} */
  recall() {
    const saved = document.documentElement.dataset.place ?? "";
    return this.read(location.hash.slice(1)) ?? this.read(saved) ?? mostTelling(this.runs);
  }

  /**
   * @param {string} text
   * @returns {Place | undefined}
   */
  read(text) {
    const fields = new URLSearchParams(text);
    const [run, check, trace, step] = ["run", "check", "trace", "step"].map((name) => {
      const digits = fields.get(name) ?? "";
      return /^\d+$/.test(digits) ? Number(digits) : undefined;
    });
    if (fields.get("report") !== this.report || run === undefined || !this.runs[run]) return undefined;
    const { checks } = this.runs[run];
    if (check === undefined || (checks.length > 0 && !checks[check])) return undefined;
    return { run, check, trace: trace && checks[check]?.traces[trace] ? trace : 0, step };
  }

  /**
   * @param {Place} place
   * @param {boolean} mayRepeat Many more places may follow at once.
   */
  keep({ run, check, trace, step }, mayRepeat) {
    const text = `report=${this.report}&run=${run}&check=${check}&trace=${trace}${step === undefined ? "" : `&step=${step}`}`;
    document.documentElement.dataset.place = text;
    const setAddress = () => {
      try {
        history.replaceState(null, "", `#${text}`);
      } catch {
        // A sandboxed frame has no address of its own.
      }
    };
    clearTimeout(this.timer);
    if (mayRepeat) this.timer = setTimeout(setAddress, ADDRESS_DELAY);
    else setAddress();
  }
}
