// A reporter for `node --test`. Node's own do not name a test's file, so tests with one name
// in two files could not be told apart. This one writes the shape of `jest --json`.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export default async function* report(events) {
  const testResults = [];
  const open = [];
  for await (const { type, data } of events) {
    if (!["test:start", "test:pass", "test:fail"].includes(type)) continue;
    if (type === "test:start") {
      open.splice(data.nesting, Infinity, { title: data.name, hasChildren: false });
      if (data.nesting > 0) open[data.nesting - 1].hasChildren = true;
      continue;
    }
    const error = data.details?.error;
    const isSkipped = Boolean(data.skip || data.todo) || data.skip === "" || data.todo === "";
    const status = isSkipped ? "skipped" : type === "test:pass" ? "passed" : "failed";
    const isFile = data.nesting === 0 && data.name === data.file;
    const isGroup = isFile || data.details?.type === "suite" || open[data.nesting]?.hasChildren;
    // A group is a result only when it says something that its members do not.
    if (isGroup && (status !== "failed" || error?.failureType === "subtestsFailed")) continue;
    const result = {
      ancestorTitles: open.slice(0, data.nesting).map((group) => group.title),
      title: data.name,
      status,
      invocations: (data.details?.attempt ?? 0) + 1,
      failing: Boolean(data.expectFailure),
      failureMessages: status === "failed" ? [String(error?.message ?? "")] : [],
    };
    const name = data.file?.startsWith("file:") ? fileURLToPath(data.file) : (data.file ?? "");
    testResults.push({ name, status, assertionResults: [result] });
  }
  // One command may run node several times, so each writes a file of its own.
  const report = new URL(`reports/node-${process.pid}-${Date.now()}.json`, import.meta.url);
  writeFileSync(report, JSON.stringify({ testResults }));
}
