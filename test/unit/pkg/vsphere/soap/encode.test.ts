import assert from 'node:assert/strict';
import fc from 'fast-check';
import { SaxesParser } from 'saxes';
import { encodeRequest } from '../../../../../pkg/vsphere/soap/encode.ts';
import type { VirtualMachineConfigSpec } from '../../../../../pkg/vsphere/soap/types.generated.ts';
import { ref } from '../support.ts';

const _this = ref('VirtualMachine', 'vm-1');

function reconfigure(spec: VirtualMachineConfigSpec, version = '8.0.3.0') {
  const xml = encodeRequest('ReconfigVM_Task', { _this, spec }, version);
  return /<spec xsi:type="VirtualMachineConfigSpec">(.*)<\/spec>/s.exec(xml)![1];
}

describe('encodeRequest', () => {
  it('writes elements in schema order, whatever the order of the keys', () => {
    const entries = Object.entries({
      _this: ref('SearchIndex', 'SearchIndex'),
      datacenter: ref('Datacenter', 'datacenter-3'),
      uuid: 'u',
      vmSearch: true,
      instanceUuid: false,
    });
    const expected =
      '<soapenv:Body><FindAllByUuid xmlns="urn:vim25"><_this type="SearchIndex">SearchIndex</_this>' +
      '<datacenter type="Datacenter">datacenter-3</datacenter><uuid>u</uuid><vmSearch>true</vmSearch>' +
      '<instanceUuid>false</instanceUuid></FindAllByUuid></soapenv:Body></soapenv:Envelope>';
    fc.assert(
      fc.property(fc.shuffledSubarray(entries, { minLength: entries.length }), (shuffled) => {
        const xml = encodeRequest('FindAllByUuid', Object.fromEntries(shuffled) as any, '7.0');
        assert.equal(xml.slice(xml.indexOf('<soapenv:Body>')), expected);
      }),
      { seed: 1 },
    );
  });

  it('names subtypes, puts inherited fields first, and keeps zeros and 64-bit longs', () => {
    const device = { capacityInKB: 2n ** 63n - 1n, unitNumber: 0, key: -1, _type: 'VirtualDisk' } as const;
    assert.equal(
      reconfigure({ deviceChange: [{ device, operation: 'add', _type: 'VirtualDeviceConfigSpec' }] }),
      '<deviceChange xsi:type="VirtualDeviceConfigSpec"><operation>add</operation><device xsi:type="VirtualDisk">' +
        '<key>-1</key><unitNumber>0</unitNumber><capacityInKB>9223372036854775807</capacityInKB></device></deviceChange>',
    );
  });

  for (const [value, xml] of [
    ['007', '<value xsi:type="xsd:string">007</value>'],
    ['', '<value xsi:type="xsd:string"></value>'],
    [7, '<value xsi:type="xsd:int">7</value>'],
    [7n, '<value xsi:type="xsd:long">7</value>'],
    [false, '<value xsi:type="xsd:boolean">false</value>'],
  ] as const) {
    it(`gives an anyType its type: ${xml}`, () => {
      assert.equal(
        reconfigure({ extraConfig: [{ _type: 'OptionValue', key: 'k', value }] }),
        `<extraConfig xsi:type="OptionValue"><key>k</key>${xml}</extraConfig>`,
      );
    });
  }

  it('names a required field that is missing', () => {
    const spec = { location: {}, template: false } as any;
    assert.throws(() => encodeRequest('CloneVM_Task', { _this, folder: _this, name: 'n', spec }, '7.0'), {
      message: 'CloneVM_Task.spec.powerOn is required',
    });
  });

  it('refuses a field that is newer than the vCenter', () => {
    const spec = { ftEncryptionMode: 'x' };
    assert.equal(reconfigure(spec, '7.0.2.0'), '<ftEncryptionMode>x</ftEncryptionMode>');
    assert.throws(() => reconfigure(spec, '7.0.1.1'), {
      reason: 'InvalidConfiguration',
      message: 'ftEncryptionMode needs vSphere 7.0.2.0, but this vCenter speaks 7.0.1.1: leave it unset',
    });
  });

  it('carries any text to a parser unchanged', () => {
    const unit = fc.constantFrom(...Array.from('<>&"\' \t\r\né😀'), ']]>', '&amp;', '</password>', '<!--');
    fc.assert(
      fc.property(fc.string({ unit }), (password) => {
        const parser = new SaxesParser();
        const read: string[] = [];
        let text = '';
        parser.on('opentag', () => (text = ''));
        parser.on('text', (value) => (text += value));
        parser.on('closetag', ({ name }) => name === 'password' && read.push(text));
        parser.write(encodeRequest('Login', { _this, userName: 'u', password }, '7.0')).close();
        assert.deepEqual(read, [password]);
      }),
      { seed: 2 },
    );
  });

  it('refuses what XML cannot carry, without quoting it', () => {
    for (const character of ['\0', '\x1b', '\ud800', '\uffff']) {
      assert.throws(
        () => encodeRequest('Login', { _this, userName: 'u', password: `secret${character}` }, '7.0'),
        {
          message: 'Login.password holds a control character, which XML cannot carry: remove it',
        },
      );
    }
  });
});
