// Runs an OpenID provider, and uses two nodes with its tokens and, in a browser, with its sign-in.
import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { createServer } from 'node:http';
import { connect } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import Provider from 'oidc-provider';
import { chromium } from 'playwright-core';

const [executablePath, issuer, one, two, gateway] = process.argv.slice(2);
const people = { ann: { roles: ['tasks'], groups: ['sales'] }, guest: {} };
const machines = { robot: ['worker'], auditor: ['read'], stranger: [] };
let seconds = 600, renewals = 0, handle;

// useKey starts the provider afresh, with only this key. Its store outlives that.
function useKey(kid) {
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
  const page = (ctx, body) => { ctx.body = `<!doctype html>${body}`; };
  const provider = new Provider(issuer, {
    jwks: { keys: [{ ...key, kid }] },
    cookies: { keys: ['for the test'] },
    clients: [
      {
        client_id: 'console', client_secret: 'the-console-secret', grant_types: ['authorization_code', 'refresh_token'],
        redirect_uris: [one, two].map(node => `${node}/signin/callback`), post_logout_redirect_uris: [one, two].map(node => `${node}/signedout`),
      },
      ...Object.keys(machines).map(id => ({ client_id: id, client_secret: 'secret', grant_types: ['client_credentials'], redirect_uris: [], response_types: [] })),
    ],
    claims: { profile: ['preferred_username', 'roles', 'groups'] },
    conformIdTokenClaims: false,
    findAccount: (_, id) => people[id] && { accountId: id, claims: () => ({ sub: id, preferred_username: id, ...people[id] }) },
    extraTokenClaims: (_, token) => ({ roles: machines[token.clientId] }),
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    pkce: { required: () => true },
    ttl: { IdToken: () => seconds, AccessToken: () => seconds, ClientCredentials: () => seconds, RefreshToken: 600, Interaction: 600, Session: 600, Grant: 600 },
    renderError: (ctx, out) => page(ctx, JSON.stringify(out)),
    features: {
      devInteractions: { enabled: false }, // their pages load a font from another site
      clientCredentials: { enabled: true },
      resourceIndicators: { enabled: true, getResourceServerInfo: (_, resource) => ({ scope: '', audience: resource.slice('urn:'.length), accessTokenFormat: 'jwt' }) },
      rpInitiatedLogout: { logoutSource: (ctx, form) => page(ctx, `${form}<button form="op.logoutForm" name="logout" value="yes">Leave</button>`) },
    },
  });
  provider.on('refresh_token.consumed', () => renewals++);
  const answer = provider.callback();
  handle = async (request, response) => {
    const url = new URL(request.url, issuer), accountId = url.searchParams.get('name');
    if (!url.pathname.startsWith('/interaction/')) return answer(request, response);
    if (!accountId) return response.setHeader('Content-Type', 'text/html').end('<form><input name="name" aria-label="Name"></form>');
    if (!people[accountId]) return provider.interactionFinished(request, response, { error: 'access_denied', error_description: '<b>no such person' });
    const grant = new provider.Grant({ accountId, clientId: 'console' });
    grant.addOIDCScope('openid profile');
    return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  };
}
useKey('first');
createServer((request, response) => handle(request, response)).listen({ fd: 3 });

async function token(client, audience = 'belay') {
  const body = new URLSearchParams({ grant_type: 'client_credentials', resource: `urn:${audience}` });
  const answer = await fetch(`${issuer}/token`, { method: 'POST', body, headers: { authorization: `Basic ${btoa(`${client}:secret`)}` } });
  return (await answer.json()).access_token ?? assert.fail(`no token: ${answer.status}`);
}
const call = (url, bearer, body) => fetch(url, {
  method: body ? 'POST' : 'GET', body: JSON.stringify(body), headers: { authorization: `Bearer ${bearer}`, 'content-type': 'application/json' },
});
const grpcTopology = bearer => new Promise(resolve => {
  const session = connect(`http://${gateway}`), done = headers => headers['grpc-status'] && (resolve(headers['grpc-status']), session.close());
  session.request({ ':method': 'POST', ':path': '/gateway_protocol.Gateway/Topology', 'content-type': 'application/grpc', authorization: `Bearer ${bearer}` })
    .on('response', done).on('trailers', done).resume().end(Buffer.alloc(5));
});
const answers = async bearer => `${(await call(`${one}/v2/topology`, bearer)).status} ${await grpcTopology(bearer)}`;
const [accepted, unknown, forbidden] = ['200 0', '401 16', '403 7'];

assert.equal(await answers(await token('robot')), accepted);
assert.equal(await answers(await token('robot', 'other')), unknown, 'a wrong audience');
assert.equal(await answers(await token('stranger')), forbidden, 'no role');
const beforeRotation = await token('robot');
useKey('second');
assert.equal(await answers(await token('robot')), accepted, 'a new key');
assert.equal(await answers(beforeRotation), unknown, 'a withdrawn key');
const { processInstanceKey } = await (await call(`${one}/v2/process-instances`, await token('robot'), { processDefinitionId: 'p' })).json();
const auditor = await token('auditor');
const briefSeconds = 3;
// Only the tokens that are to expire are short-lived, since a slow machine would outlast others too.
async function briefly(action) {
  seconds = briefSeconds;
  try {
    return await action();
  } finally {
    seconds = 600;
  }
}
const shortLived = await briefly(() => token('robot'));

const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
try {
  const context = await browser.newContext(), page = await context.newPage();
  const press = (role, name) => page.getByRole(role, { name, exact: true }).first().click();
  const see = text => page.getByText(text).first().waitFor();
  const signIn = async name => {
    await page.getByLabel('Name').fill(name);
    await page.keyboard.press('Enter');
  };
  const session = async () => `belay-session=${(await context.cookies(one)).find(cookie => cookie.name === 'belay-session').value}`;
  const statuses = (cookie, ...nodes) => Promise.all(nodes.map(async node => (await fetch(`${node}/tasks`, { headers: { cookie } })).status));

  await page.goto(one);
  await signIn('nobody');
  await see('access_denied <b>no such person');
  await press('link', 'Sign in again');
  await signIn('guest');
  await see('"guest" may not read this');
  await press('button', 'Sign out');
  await press('button', 'Leave');
  await page.waitForURL(`${one}/signedout`);

  await page.goto(`${one}/tasks?show=unclaimed`);
  await signIn('ann');
  await page.waitForURL(`${one}/tasks?show=unclaimed`);
  await page.goto(`${two}/`); // cookies do not tell ports apart, so this is like a load balancer's other node
  await press('link', 'Approve');
  await press('button', 'Complete');
  await see('No tasks are here');
  const history = await (await call(`${one}/belay/v1/process-instances/${processInstanceKey}/history`, auditor)).text();
  assert.match(history, /"type":"task completed"[^}]*"holder":"ann"/);

  // The tokens expire. One request renews them, however many ask at once, and the roles are then read again.
  const expiredSession = async () => {
    await context.clearCookies();
    await page.goto(one);
    await briefly(async () => {
      await signIn('ann');
      await see('No tasks are here');
      await page.goto('about:blank');
    });
    await sleep(briefSeconds * 1000 + 100);
    return session();
  };
  let cookie = await expiredSession();
  people.ann.roles = [];
  renewals = 0;
  assert.deepEqual(await statuses(cookie, one, two, one, two), [403, 403, 403, 403]);
  assert.equal(renewals, 1);
  assert.equal(await answers(shortLived), unknown, 'an expired token');

  // The provider refuses to renew.
  const ann = Object.assign(people.ann, { roles: ['tasks'] });
  cookie = await expiredSession();
  delete people.ann;
  assert.deepEqual(await statuses(cookie, one, two), [401, 401]);

  people.ann = ann;
  await context.clearCookies();
  await page.goto(two);
  await signIn('ann');
  await see('No tasks are here');
  const stolen = await session();
  assert.deepEqual(await statuses(stolen, one, two), [200, 200]);
  await press('button', 'Sign out');
  await page.getByRole('button', { name: 'Leave' }).waitFor();
  assert.deepEqual(await statuses(stolen, one, two), [401, 401], 'a session after sign-out');
  await press('button', 'Leave');
  await page.waitForURL(`${two}/signedout`);
  await press('link', 'Sign in');
  await page.getByLabel('Name').waitFor();
  console.log('all is well');
} finally {
  await browser.close();
}
process.exit(0);
