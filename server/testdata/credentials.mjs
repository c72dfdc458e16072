// Starts an instance of "p" with each client and each way of signing in that docs/clients.md lists,
// then lets one wait for an instance of "waits" time out.
// Usage: node credentials.mjs REST_URL GRPC_HOST:PORT NAME SECRET
import assert from 'node:assert/strict';
import { createCamundaClient } from '@camunda8/orchestration-cluster-api';
import { Camunda8 } from '@camunda8/sdk';

const [url, address, name, secret] = process.argv.slice(2);
const basic = { CAMUNDA_AUTH_STRATEGY: 'BASIC', CAMUNDA_BASIC_AUTH_USERNAME: name, CAMUNDA_BASIC_AUTH_PASSWORD: secret };
const bearer = { CAMUNDA_AUTH_STRATEGY: 'BEARER', CAMUNDA_OAUTH_TOKEN: secret };
const oauth = { CAMUNDA_AUTH_STRATEGY: 'OAUTH', CAMUNDA_OAUTH_URL: `${url}/oauth/token` };

const cluster = (config) => createCamundaClient({ env: {}, config: { CAMUNDA_REST_ADDRESS: url, ...config } });
for (const config of [basic, { ...oauth, CAMUNDA_CLIENT_ID: name, CAMUNDA_CLIENT_SECRET: secret }]) {
  await cluster(config).createProcessInstance({ processDefinitionId: 'p' });
}
await assert.rejects(cluster({ CAMUNDA_AUTH_STRATEGY: 'NONE' }).getTopology(), { status: 401 });

const sdk = (config) =>
  new Camunda8({
    ZEEBE_REST_ADDRESS: url,
    ZEEBE_GRPC_ADDRESS: `grpcs://${address}`,
    CAMUNDA_CUSTOM_ROOT_CERT_PATH: process.env.NODE_EXTRA_CA_CERTS,
    CAMUNDA_TOKEN_DISK_CACHE_DISABLE: true,
    ...config,
  });
for (const config of [basic, bearer, { ...oauth, ZEEBE_CLIENT_ID: name, ZEEBE_CLIENT_SECRET: secret }]) {
  await sdk(config).getCamundaRestClient().createProcessInstance({ processDefinitionId: 'p', variables: {} });
  await sdk(config).getZeebeGrpcApiClient().createProcessInstance({ bpmnProcessId: 'p', variables: {} });
}

// The SDK's retries are on, as they are by default.
const waiting = { bpmnProcessId: 'waits', variables: {}, requestTimeout: 500 };
await assert.rejects(sdk(basic).getZeebeGrpcApiClient().createProcessInstanceWithResult(waiting), /ABORTED/);
process.exit(0); // the clients' connections would keep the process alive
