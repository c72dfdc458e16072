// Reads the output of go test -json, and prints a line for each package, and the end of what each failed or skipped test has said.
// It fails on a skipped test too: in CI nothing that a test needs is absent.
import { createInterface } from 'node:readline';

const keptLines = 60;
const said = new Map(), counts = { pass: 0, fail: 0, skip: 0 };

for await (const line of createInterface({ input: process.stdin })) {
  const { Action, Package, ImportPath, Test, Output } = JSON.parse(line);
  if (ImportPath) {
    process.stdout.write(Output ?? ''); // the compiler's
    continue;
  }
  const name = `${Package} ${Test ?? ''}`;
  if (Action === 'output' && !Output.startsWith('=== ')) {
    if (!said.has(name)) said.set(name, []);
    said.get(name).push(Output);
  } else if (Action in counts) {
    const lines = said.get(name) ?? [];
    said.delete(name);
    if (Test) counts[Action]++;
    if (Action === 'fail' || Test && Action === 'skip') {
      process.stdout.write(lines.slice(-keptLines).join(''));
      process.exitCode = 1;
    } else if (!Test && Action === 'pass') {
      process.stdout.write(lines.at(-1));
    }
  }
}
// A panic or a timeout leaves tests that have not ended.
for (const [name, lines] of said) process.stdout.write(`--- UNFINISHED: ${name}\n${lines.slice(0, keptLines).join('')}`);
console.log(`${counts.pass} passed, ${counts.fail} failed, ${counts.skip} skipped`);
