// Checks element templates as Camunda Modeler does before it loads them.
// Needs @bpmn-io/element-templates-validator@2.26.0, installed where this file can import it.
// Usage: node validate-template.mjs docs/belay-recovery-template.json
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const { validateZeebe } = createRequire(import.meta.url)('@bpmn-io/element-templates-validator');

const file = process.argv[2];
const templates = [JSON.parse(readFileSync(file, 'utf8'))].flat();
if (templates.length === 0) {
  console.error(`${file}: holds no template`);
  process.exitCode = 1;
}
for (const template of templates) {
  const { valid, errors } = validateZeebe(template);
  if (valid) {
    console.log(`${file}: ${template.id} is valid`);
    continue;
  }
  process.exitCode = 1;
  for (const error of errors) {
    console.error(`${file}: ${template.id}: ${error.dataPath ?? error.instancePath}: ${error.message}`);
  }
}
