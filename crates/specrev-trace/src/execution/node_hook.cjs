// Loaded into every Node process of a test command. In one that is a test runner, it asks for a
// report in the JSON of Jest or Cucumber, whatever scripts stand between the command and the runner.
"use strict";
const { EventEmitter } = require("events");
const fs = require("fs");
const path = require("path");

// Set for a runner's children, so that a runner which a test starts is left alone.
const INSIDE = "SPECREV_INSIDE_RUNNER";
const report = path.join(__dirname, "reports", `${process.pid}-${Date.now()}.json`);
const chosenFile = path.join(__dirname, "chosen.json");
// The files and titles of the only tests that need to run, if there is such a choice.
const chosen = fs.existsSync(chosenFile) ? JSON.parse(fs.readFileSync(chosenFile, "utf8")) : null;
const argv = process.argv;

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const has = (...flags) => argv.some((word) => flags.includes(word.split("=")[0]));
const valuesOf = (flag) =>
  argv.flatMap((word, at) => {
    if (word === flag) return [argv[at + 1]];
    return word.startsWith(`${flag}=`) ? [word.slice(flag.length + 1)] : [];
  });
const append = (...words) => argv.splice(argv.includes("--") ? argv.indexOf("--") : argv.length, 0, ...words);
const titleFilter = (flag, ...synonyms) =>
  chosen && chosen.titles.length && !has(flag, ...synonyms) ? [`${flag}=${chosen.titles.map(escaped).join("|")}`] : [];

const testResults = [];
const add = (name, result) => testResults.push({ name: name || "", status: result.status, assertionResults: [result] });
const save = () => fs.writeFileSync(report, JSON.stringify({ testResults }));

// A runner that gives up before it reports must not pass for one that had nothing to say.
function noteFailureToReport(runner) {
  process.on("exit", (code) => {
    if (!(process.exitCode || code) || fs.existsSync(report)) return;
    const message = `${runner} ended with an error before it reported`;
    testResults.push({ name: process.cwd(), status: "failed", message, assertionResults: [] });
    save();
  });
}

function copyOnExit(file) {
  const [place, started] = [path.resolve(file), Date.now()];
  process.on("exit", () => {
    if (fs.existsSync(place) && fs.statSync(place).mtimeMs >= started) fs.copyFileSync(place, report);
  });
}

function jest() {
  const [own] = valuesOf("--outputFile");
  if (own) copyOnExit(own);
  else append(`--outputFile=${report}`);
  if (!has("--json")) append("--json");
  if (chosen) argv.splice(2, 0, ...chosen.files.map(escaped));
  if (chosen && !has("--passWithNoTests")) append("--passWithNoTests");
  append(...titleFilter("--testNamePattern", "-t"));
  noteFailureToReport("Jest");
}

function vitest() {
  const reporters = valuesOf("--reporter");
  if (["bench", "init", "list"].includes(argv[2])) return;
  // Older versions watch for changes, and never end, even without a terminal.
  if (!has("run", "--run", "--watch", "-w", "--no-watch")) append("--run=true");
  if (reporters.some((name) => /^tap/.test(name))) return;
  // One plain `--outputFile` would be shared by all the reporters.
  const shared = argv.findIndex((word) => word.split("=")[0] === "--outputFile");
  const writer = reporters.find((name) => ["json", "junit", "html", "blob"].includes(name)) || "junit";
  if (shared >= 0) argv[shared] = argv[shared].replace("--outputFile", `--outputFile.${writer}`);
  const [own] = valuesOf("--outputFile.json");
  if (own) copyOnExit(own);
  else append(`--outputFile.json=${report}`);
  if (!reporters.length) append("--reporter=default");
  if (!reporters.includes("json")) append("--reporter=json");
  if (chosen) append(...(has("--passWithNoTests") ? [] : ["--passWithNoTests=true"]), ...chosen.files);
  append(...titleFilter("--testNamePattern", "-t"));
  noteFailureToReport("Vitest");
}

// Mocha takes only one reporter, which is the user's, so its events are overheard instead.
function mocha() {
  if ([...valuesOf("--reporter"), ...valuesOf("-R")].includes("tap")) return;
  // Mocha may start itself again, so only the process that runs the tests is inside.
  delete process.env[INSIDE];
  if (!has("--fgrep", "-f")) append(...titleFilter("--grep", "-g"));
  const statuses = { pass: "passed", fail: "failed", pending: "skipped" };
  const emit = EventEmitter.prototype.emit;
  let runner;
  EventEmitter.prototype.emit = function (event, test, error) {
    if (event === "start" && !runner && this.suite && typeof this.runSuite === "function") {
      runner = this;
      process.env[INSIDE] = "1";
      process.on("exit", save);
    } else if (this === runner && Object.keys(statuses).includes(event)) {
      add(test.file, {
        ancestorTitles: test.titlePath().slice(0, -1),
        title: test.title,
        status: statuses[event],
        invocations: (typeof test.currentRetry === "function" ? test.currentRetry() : 0) + 1,
        failureMessages: event === "fail" ? [String(error)] : [],
      });
    }
    return emit.apply(this, arguments);
  };
}

function cucumber() {
  append("--format", `json:${report}`);
}

function playwright() {
  if (argv[2] !== "test" || process.env.PW_TEST_REPORTER) return void delete process.env[INSIDE];
  process.env.PW_TEST_REPORTER = __filename;
  if (chosen) argv.splice(3, 0, ...chosen.files.map(escaped));
  append(...titleFilter("--grep", "-g"));
  noteFailureToReport("Playwright");
}

// The reporter that Playwright is given, beside its own.
module.exports = class {
  printsToStdio() {
    return false;
  }

  onBegin(_, suite) {
    this.suite = suite;
  }

  onEnd() {
    for (const test of this.suite ? this.suite.allTests() : []) {
      const status = { skipped: "skipped", unexpected: "failed" }[test.outcome()] || "passed";
      const errors = status === "failed" ? test.results.flatMap((result) => result.errors) : [];
      add(test.location.file, {
        // The path starts with the root, the project and the file.
        ancestorTitles: test.titlePath().slice(3, -1),
        title: test.title,
        status,
        invocations: test.outcome() === "flaky" ? 2 : 1,
        failing: test.expectedStatus === "failed",
        failureMessages: errors.map((error) => error.message || ""),
      });
    }
    if (testResults.length) save();
  }
};

const RUNNERS = [
  [/\/(jest|jest-cli)\/bin\/jest(\.js)?$|\/react-scripts\/scripts\/test\.js$/, jest],
  [/\/vitest\/vitest\.mjs$/, vitest],
  [/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli(\.js)?)$/, mocha],
  [/\/(@playwright\/test|playwright)\/cli\.js$/, playwright],
  [/\/cucumber\/bin\/cucumber(-js|\.js)$/, cucumber],
];

if (argv[1] && !process.env[INSIDE] && !process.env.PYTEST_CURRENT_TEST) {
  const program = (fs.existsSync(argv[1]) ? fs.realpathSync(argv[1]) : argv[1]).replace(/\\/g, "/");
  const [, askForReport] = RUNNERS.find(([pattern]) => pattern.test(program)) || [];
  if (process.env.NODE_TEST_CONTEXT) {
    // `node --test` starts a process for each file.
    process.env[INSIDE] = "1";
    if (chosen && !chosen.files.includes(path.basename(program))) process.exit(0);
  } else if (askForReport) {
    process.env[INSIDE] = "1";
    askForReport();
  }
}
