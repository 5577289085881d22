import { KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import * as x509 from "@peculiar/x509";

/** A certificate authority for one run. Only its sandboxes trust it, and its key never leaves memory. */
export interface Authority {
  certificate: string;
  contextFor(host: string): Promise<SecureContext>;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 864e5;
const MOST_REMEMBERED = 1000;

export async function makeAuthority(): Promise<Authority> {
  x509.cryptoProvider.set(webcrypto as Crypto);
  const generate = () => (webcrypto as Crypto).subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const [keys, leafKeys] = await Promise.all([generate(), generate()]);
  const common = {
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 60 * DAY_MS),
  };
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: "CN=Shakedown sandbox",
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const key = KeyObject.from(leafKeys.privateKey).export({ type: "pkcs8", format: "pem" });

  async function issue(host: string): Promise<SecureContext> {
    const leaf = await x509.X509CertificateGenerator.create({
      ...common,
      subject: "O=Shakedown sandbox",
      issuer: root.subject,
      publicKey: leafKeys.publicKey,
      signingKey: keys.privateKey,
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? "ip" : "dns", value: host }]),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    return createSecureContext({ key, cert: leaf.toString("pem") });
  }

  const contexts = new Map<string, Promise<SecureContext>>();
  return {
    certificate: root.toString("pem"),
    contextFor(host) {
      const context = contexts.get(host) ?? issue(host);
      if (contexts.size < MOST_REMEMBERED) contexts.set(host, context);
      return context;
    },
  };
}
