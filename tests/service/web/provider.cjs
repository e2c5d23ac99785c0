// A certified OpenID Connect provider on loopback, whose one page asks for a name alone.

const { generateKeyPairSync } = require("node:crypto");
const { createServer } = require("node:http");

const [port, returnTo, secret] = process.argv.slice(2);
const GROUPS = { nina: ["nurses"], arjun: ["nurses", "analysts"], paul: ["porters"] };
const PAGE = `<!doctype html><html lang="en"><title>Provider</title><link rel="icon" href="data:,">
  <form><input name="who" aria-label="Who"><button>Go</button></form>`;

import(require.resolve("oidc-provider")).then(({ default: Provider }) => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider = new Provider(`http://localhost:${port}`, {
    clients: [{ client_id: "ward rank", client_secret: secret, redirect_uris: [returnTo] }],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    claims: { profile: ["preferred_username", "roles"] },
    conformIdTokenClaims: false,
    findAccount: (_, id) => ({
      accountId: id,
      claims: () => ({ sub: id, preferred_username: id.slice(3), roles: GROUPS[id.slice(3)] }),
    }),
  });
  const own = provider.callback();
  createServer(async (request, reply) => {
    if (!request.url.startsWith("/interaction/")) return own(request, reply);
    const who = new URL(request.url, provider.issuer).searchParams.get("who");
    if (who === null) return reply.setHeader("Content-Type", "text/html").end(PAGE);
    if (!who) return provider.interactionFinished(request, reply, { error: "access_denied" });
    const accountId = `id-${who}`;
    const grant = new provider.Grant({ accountId, clientId: "ward rank" });
    grant.addOIDCScope("openid profile");
    const consent = { grantId: await grant.save() };
    return provider.interactionFinished(request, reply, { login: { accountId }, consent });
  }).listen(port, "127.0.0.1", () => console.log("listening"));
});
