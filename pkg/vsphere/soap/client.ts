import { VSphereError } from '../errors.ts';
import type { CallOptions, Http } from '../http.ts';
import { ResponseDecoder } from './decode.ts';
import { encodeRequest, isPbm } from './encode.ts';
import type { Methods } from './types.generated.ts';
import { commonVersion, negotiateVersion } from './version.ts';

export type Call = <M extends keyof Methods>(
  method: M,
  parameters: Methods[M]['parameters'],
  options?: CallOptions,
) => Promise<Methods[M]['result']>;

/** Typed vim25 and PBM calls under one cookie. */
export class SoapClient {
  readonly version: string;
  readonly #http: Http;
  #cookie: string | undefined;
  #pbmVersion: string | undefined;

  constructor(http: Http, version: string) {
    this.#http = http;
    this.version = version;
  }

  static async negotiate(http: Http, signal?: AbortSignal): Promise<SoapClient> {
    const path = '/sdk/vimServiceVersions.xml';
    const version = await http.exchange(
      { action: 'ServiceVersions', method: 'GET', path, signal },
      async (reply) => {
        const document = await reply.body.text();
        if (reply.statusCode === 200) return negotiateVersion(document);
        throw new VSphereError(
          'VCenterUnreachable',
          `${http.origin}${path} answers HTTP ${reply.statusCode}: check that spec.server names a running vCenter`,
        );
      },
    );
    return new SoapClient(http, version);
  }

  /** Where PBM lists no versions none is named, which is what govmomi always does. */
  async #negotiatePbm(signal?: AbortSignal): Promise<string> {
    const path = '/sdk/pbmServiceVersions.xml';
    return (this.#pbmVersion ??= await this.#http.exchange(
      { action: 'ServiceVersions', method: 'GET', path, signal },
      async (reply) => commonVersion(await reply.body.text(), 'urn:pbm') ?? '',
    ));
  }

  readonly call: Call = async (method, parameters, options) => {
    const pbm = isPbm(method);
    const headers = {
      'content-type': 'text/xml; charset=utf-8',
      soapaction: pbm ? `urn:pbm/${await this.#negotiatePbm(options?.signal)}` : `urn:vim25/${this.version}`,
      'user-agent': 'capv-ts',
      ...(this.#cookie && { cookie: this.#cookie }),
    };
    const session = pbm ? this.#cookie?.replace(/^[^=]*="?|"$/g, '') : undefined;
    const body = encodeRequest(method, parameters, this.version, session);
    return this.#http.exchange(
      { ...options, action: method, method: 'POST', path: pbm ? '/pbm' : '/sdk', headers, body },
      async (reply) => {
        // Faults come with status 500; any other error status is from a proxy in between.
        if (reply.statusCode !== 200 && reply.statusCode !== 500) {
          await reply.body.dump();
          throw new Error(`HTTP ${reply.statusCode}`);
        }
        const cookie = [reply.headers['set-cookie'] ?? []]
          .flat()
          .find((c) => c.startsWith('vmware_soap_session='));
        if (cookie && !pbm) this.#cookie = cookie.split(';')[0];
        const decoder = new ResponseDecoder(method, this.version);
        const utf8 = new TextDecoder();
        for await (const chunk of reply.body) decoder.write(utf8.decode(chunk as Buffer, { stream: true }));
        return decoder.end();
      },
    );
  };
}
