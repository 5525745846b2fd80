import { SaxesParser } from 'saxes';
import { Fault } from './fault.ts';
import type { Field } from './schema.ts';
import { byName, fieldsOf } from './structures.ts';
import { methods } from './tables.generated.ts';
import type { AnyMethodFault, Methods } from './types.generated.ts';
import { compareVersions } from './version.ts';

type Members = Record<string, unknown>;

/** An open element: a structure collects members, anything else collects text. */
interface Frame {
  field: Field;
  type: string;
  /** Which children it takes; '*' stands for any name. */
  fields?: ReadonlyMap<string, Field>;
  members: Members;
  text: string;
  refType?: string;
}

interface Envelope {
  Body?: {
    response?: { returnval?: unknown };
    Fault?: { faultstring?: string; detail?: { fault?: AnyMethodFault } };
  };
}

const maxDepth = 200;
const numbers = new Set(['byte', 'short', 'int', 'float', 'double']);
const simpleTypes = new Set([...numbers, 'string', 'boolean', 'long', 'dateTime', 'anyType']);

const soapTypes = new Map<string, ReadonlyMap<string, Field>>([
  ['soap:Document', byName([{ name: 'Envelope', type: 'soap:Envelope' }])],
  ['soap:Envelope', byName([{ name: 'Body', type: 'soap:Body' }])],
  [
    'soap:Fault',
    byName([
      { name: 'faultstring', type: 'string' },
      { name: 'detail', type: 'soap:Detail' },
    ]),
  ],
  ['soap:Detail', new Map([['*', { name: 'fault', type: 'MethodFault' }]])],
]);

function localName(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}

/** Servers choose their own prefix for xsi, and no other prefixed attribute is called type. */
function xsiType(attributes: Record<string, string>): string | undefined {
  for (const name in attributes) if (name.endsWith(':type')) return localName(attributes[name] ?? '');
  return undefined;
}

function itemsOf(arrayType: string): ReadonlyMap<string, Field> {
  const name = arrayType.slice('ArrayOf'.length);
  const simple = name.charAt(0).toLowerCase() + name.slice(1);
  return new Map([['*', { name: 'items', type: simpleTypes.has(simple) ? simple : name, list: true }]]);
}

/** V8 keeps a whole chunk alive for as long as a slice of it is cached; a copy lets it go. */
function copyOf(text: string): string {
  return text.length < 13 ? text : Buffer.from(text).toString();
}

function valueOf({ type, fields, members, text, refType }: Frame): unknown {
  if (type.startsWith('ArrayOf')) return members['items'] ?? [];
  if (fields) return members;
  if (type === 'ManagedObjectReference') return { type: copyOf(refType ?? ''), value: copyOf(text) };
  if (type === 'boolean') return ['true', '1'].includes(text.trim());
  if (type === 'long') return BigInt(text);
  if (type === 'dateTime') return new Date(text.trim());
  return numbers.has(type) ? Number(text) : copyOf(text);
}

/** Builds a call's result as its chunks arrive, so a large reply never blocks the event loop for long. */
export class ResponseDecoder<M extends keyof Methods> {
  readonly #method: M;
  readonly #version: string;
  readonly #parser = new SaxesParser({ position: false, xmlns: false });
  readonly #document: Members = {};
  readonly #stack: Frame[];
  /** How deep the parser is inside an element that the tables do not know. */
  #skipping = 0;

  constructor(method: M, version: string) {
    this.#method = method;
    this.#version = version;
    const field = { name: '', type: 'soap:Document' };
    this.#stack = [
      { field, type: field.type, fields: soapTypes.get(field.type), members: this.#document, text: '' },
    ];
    const append = (text: string): void => {
      const frame = this.#stack.at(-1);
      if (this.#skipping === 0 && frame && !frame.fields) frame.text += text;
    };
    // Guests and annotations can put characters in a reply that XML forbids. One VM must not blind us to all.
    this.#parser.on('error', (error) => {
      if (!/^(disallowed character|malformed character entity)\.$/.test(error.message)) throw error;
    });
    this.#parser.on('text', append);
    this.#parser.on('cdata', append);
    this.#parser.on('opentag', ({ name, attributes }) => this.#open(localName(name), attributes));
    this.#parser.on('closetag', () => this.#close());
  }

  write(chunk: string): void {
    this.#parser.write(chunk);
  }

  /** Throws a Fault if that is what the reply holds, and a plain Error if it is cut short or not SOAP. */
  end(): Methods[M]['result'] {
    this.#parser.close();
    const body = (this.#document['Envelope'] as Envelope | undefined)?.Body;
    if (body?.Fault) {
      const fault = body.Fault.detail?.fault ?? { _type: 'MethodFault' };
      throw new Fault(this.#method, { fault, localizedMessage: body.Fault.faultstring });
    }
    const { result } = methods[this.#method];
    const value = body?.response?.returnval;
    if (!body?.response || (value === undefined && result && !result.optional && !result.list)) {
      throw new Error('the reply holds no result');
    }
    return (value ?? (result?.list ? [] : undefined)) as Methods[M]['result'];
  }

  #childrenOf(type: string, declared: string): ReadonlyMap<string, Field> | undefined {
    if (type.startsWith('ArrayOf')) return itemsOf(type);
    if (type === 'soap:Body') {
      return new Map([
        ['Fault', { name: 'Fault', type: 'soap:Fault' }],
        [`${this.#method}Response`, { name: 'response', type: 'soap:Response' }],
      ]);
    }
    if (type === 'soap:Response') return byName([methods[this.#method].result ?? []].flat());
    // A subtype that is newer than the tables still has the fields of the declared type.
    return fieldsOf(type) ?? fieldsOf(declared) ?? soapTypes.get(type);
  }

  #open(name: string, attributes: Record<string, string>): void {
    if (this.#stack.length + this.#skipping > maxDepth) throw new Error('the reply is nested too deeply');
    const siblings = this.#skipping === 0 ? this.#stack.at(-1)?.fields : undefined;
    const field = siblings?.get(name) ?? siblings?.get('*');
    // What the negotiated version lacks is dropped here, as it could not be sent back.
    if (!field || (field.since && compareVersions(field.since, this.#version) > 0)) {
      this.#skipping++;
      return;
    }
    const type = xsiType(attributes) ?? field.type;
    const fields = this.#childrenOf(type, field.type);
    this.#stack.push({
      field,
      type,
      fields,
      members: { _type: type },
      text: '',
      refType: attributes['type'],
    });
  }

  #close(): void {
    if (this.#skipping > 0) {
      this.#skipping--;
      return;
    }
    const frame = this.#stack.pop();
    const members = this.#stack.at(-1)?.members;
    if (!frame || !members) return;
    const { name, list } = frame.field;
    if (list) ((members[name] ??= []) as unknown[]).push(valueOf(frame));
    else members[name] = valueOf(frame);
  }
}
