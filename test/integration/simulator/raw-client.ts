import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { type Simulator, type SimulatorOptions, startSimulator } from '../../../hack/sandbox/simulator.ts';
import { toolPath } from '../../../hack/sandbox/tools.ts';

export interface Reply {
  readonly status: number;
  readonly text: string;
}

export const COLLECTOR = ref('PropertyCollector', 'propertyCollector');
export const SESSION_PATH = '/rest/com/vmware/cis/session';

/** A reference, to be written as an element of any name. */
export type Ref = ((element: string) => string) & { readonly id: string; readonly type: string };

export function ref(type: string, id: string): Ref {
  return Object.assign((element: string) => `<${element} type="${type}">${id}</${element}>`, { id, type });
}

/** The text of every element of this name that has no child elements. */
export function texts(xml: string, element: string): string[] {
  const pattern = new RegExp(`<${element}(?: [^>]*)?>([^<]*)</${element}>`, 'g');
  return Array.from(xml.matchAll(pattern), (match) => match[1] ?? '');
}

export function text(xml: string, element: string): string {
  return texts(xml, element)[0] ?? assert.fail(`no <${element}> in ${xml}`);
}

/** The type of a SOAP fault or of a task's error. */
export function faultOf(xml: string): string | undefined {
  return /<(?:\w+Fault|fault) [^>]*type="(\w+)"/.exec(xml)?.[1];
}

export function objectSpec(object: Ref, paths: readonly string[]): string {
  return `${propSet(object.type, paths)}<objectSet>${object('obj')}</objectSet>`;
}

export function traversalSpec(from: Ref, path: string, type: string, paths: readonly string[]): string {
  return `${propSet(type, paths)}<objectSet>${from('obj')}<skip>true</skip>
    <selectSet xsi:type="TraversalSpec"><type>${from.type}</type><path>${path}</path></selectSet></objectSet>`;
}

function propSet(type: string, paths: readonly string[]): string {
  return `<propSet><type>${type}</type>${paths.map((path) => `<pathSet>${path}</pathSet>`).join('')}</propSet>`;
}

/** Speaks hand-written SOAP, so that these tests share no mistake with the provider's client. */
export class RawClient {
  readonly simulator: Simulator;
  readonly #dispatcher: Agent;
  #cookie = '';
  #restSession: string | undefined;

  constructor(simulator: Simulator, ca = simulator.caBundle) {
    this.simulator = simulator;
    this.#dispatcher = new Agent({ connect: { ca } });
  }

  async http(method: string, path: string, headers: Record<string, string> = {}, body = ''): Promise<Reply> {
    const options = { method, headers, body, dispatcher: this.#dispatcher };
    const response = await request(`https://${this.simulator.server}${path}`, options);
    const cookie = /vmware_soap_session=[^;]+/.exec(String(response.headers['set-cookie']));
    this.#cookie = cookie?.[0] ?? this.#cookie;
    return { status: response.statusCode, text: await response.body.text() };
  }

  /** Returns the reply, be it a result or a fault. */
  async send(method: string, self: Ref, body = '', soapAction = 'urn:vim25/8.0.3.0'): Promise<string> {
    const envelope = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:xsd="http://www.w3.org/2001/XMLSchema">
      <s:Body><${method} xmlns="urn:vim25">${self('_this')}${body}</${method}></s:Body></s:Envelope>`;
    return (await this.http('POST', '/sdk', { cookie: this.#cookie, soapAction }, envelope)).text;
  }

  /** The same on /pbm. `inHeader: false` leaves the session to the HTTP cookie. */
  async sendPbm(
    method: string,
    self: Ref,
    body: string,
    { soapAction = 'urn:pbm/6.7', inHeader = true } = {},
  ): Promise<string> {
    const session = inHeader
      ? `<vcSessionCookie>${this.#cookie.replaceAll(/^.*=|"/g, '')}</vcSessionCookie>`
      : '';
    const envelope = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Header>${session}</s:Header>
      <s:Body><${method} xmlns="urn:pbm">${self('_this')}${body}</${method}></s:Body></s:Envelope>`;
    return (await this.http('POST', '/pbm', { cookie: this.#cookie, soapAction }, envelope)).text;
  }

  /** The same on /vsanHealth. */
  async sendVsan(method: string, self: Ref, body: string): Promise<string> {
    const envelope = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">
      <s:Body><${method} xmlns="urn:vsan">${self('_this')}${body}</${method}></s:Body></s:Envelope>`;
    const headers = { cookie: this.#cookie, soapAction: 'urn:vsan/8.0.3.0' };
    return (await this.http('POST', '/vsanHealth', headers, envelope)).text;
  }

  /** Logs in to the REST API first, if need be. */
  async rest(method: string, path: string, body?: object): Promise<Reply> {
    this.#restSession ??= (JSON.parse((await this.restLogin()).text) as { value: string }).value;
    return this.http(method, path, { 'vmware-api-session-id': this.#restSession }, JSON.stringify(body));
  }

  /** Returns the call's plain result, if it has one. */
  async call(method: string, self: Ref, body = ''): Promise<string> {
    const reply = await this.send(method, self, body);
    assert.doesNotMatch(reply, /<faultcode>/);
    return texts(reply, 'returnval')[0] ?? '';
  }

  login(password = this.simulator.password): Promise<string> {
    const body = `<userName>${this.simulator.username}</userName><password>${password}</password>`;
    return this.send('Login', ref('SessionManager', 'SessionManager'), body);
  }

  restLogin(password = this.simulator.password): Promise<Reply> {
    const authorization = `Basic ${btoa(`${this.simulator.username}:${password}`)}`;
    return this.http('POST', SESSION_PATH, { authorization });
  }

  retrieve(spec: string): Promise<string> {
    return this.send('RetrievePropertiesEx', COLLECTOR, `<specSet>${spec}</specSet><options/>`);
  }

  read(object: Ref, ...paths: string[]): Promise<string> {
    return this.retrieve(objectSpec(object, paths));
  }

  async find(path: string): Promise<Ref> {
    const body = `<inventoryPath>${path}</inventoryPath>`;
    const reply = await this.send('FindByInventoryPath', ref('SearchIndex', 'SearchIndex'), body);
    const [, type, id] = /<returnval type="(\w+)">([^<]+)/.exec(reply) ?? [];
    return type && id ? ref(type, id) : assert.fail(`nothing at ${path}: ${reply}`);
  }

  async start(method: string, self: Ref, body = ''): Promise<Ref> {
    return ref('Task', await this.call(method, self, body));
  }

  /** Waits for a task, and returns "success" or the type of its fault. */
  async outcome(task: Ref): Promise<string> {
    for (;;) {
      const reply = await this.read(task, 'info.state', 'info.error');
      if (!/>(running|queued)</.test(reply)) return faultOf(reply) ?? text(reply, 'val');
    }
  }

  async run(method: string, self: Ref, body = ''): Promise<string> {
    return this.outcome(await this.start(method, self, body));
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }
}

/** Gives each test of the enclosing suite a fresh simulator, and a client that is logged in. */
export function eachTestGets(
  receive: (client: RawClient, simulator: Simulator) => void,
  options: Partial<SimulatorOptions> = {},
): void {
  let binary: string;
  let directory: string;
  let client: RawClient;
  before(async function () {
    this.timeout('15m');
    binary = await toolPath('simulator');
  });
  beforeEach(async () => {
    directory = await mkdtemp(join(tmpdir(), 'capv-simulator-'));
    client = new RawClient(await startSimulator({ binary, directory, ...options }));
    assert.equal(faultOf(await client.login()), undefined);
    receive(client, client.simulator);
  });
  afterEach(async () => {
    await client.close();
    await client.simulator.stop();
    await rm(directory, { recursive: true });
  });
}
