import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ResponseDecoder } from '../../../../../pkg/vsphere/soap/decode.ts';
import { Fault } from '../../../../../pkg/vsphere/soap/fault.ts';
import type { Methods } from '../../../../../pkg/vsphere/soap/types.generated.ts';
import { envelope, fault, ref, response } from '../support.ts';

function decode(method: keyof Methods, chunks: string | string[], version = '8.0.3.0'): any {
  const decoder = new ResponseDecoder(method, version);
  for (const chunk of [chunks].flat()) decoder.write(chunk);
  return decoder.end();
}

const retrieved = (val: string) =>
  response(
    'RetrievePropertiesEx',
    `<returnval><objects><obj type="VirtualMachine">vm-1</obj><propSet><name>p</name>${val}</propSet></objects></returnval>`,
  );
const valueIn = (chunks: string | string[], version?: string) =>
  decode('RetrievePropertiesEx', chunks, version).objects[0].propSet[0].val;
const val = (type: string, content: string) => `<val xsi:type="${type}">${content}</val>`;
const devices = (type: string, content: string) =>
  val('ArrayOfVirtualDevice', `<VirtualDevice xsi:type="${type}">${content}</VirtualDevice>`);

describe('ResponseDecoder', () => {
  const values: [string, string, unknown][] = [
    ['text, untrimmed', val('xsd:string', ' 007 &lt;&#34;<![CDATA[<&>]]>\n'), ' 007 <"<&>\n'],
    ['a control character', val('xsd:string', 'a\u001bb'), 'a\u001bb'],
    ['a reference to a control character', val('xsd:string', 'a&#27;b'), 'a&#27;b'],
    ['empty text', '<val xsi:type="xsd:string"/>', ''],
    ['an int', val('xsd:int', '-5'), -5],
    ['a long beyond a double', val('xsd:long', '9007199254740993'), 9007199254740993n],
    ['false', val('xsd:boolean', 'false'), false],
    ['true as a digit', val('xsd:boolean', '1'), true],
    ['a time in microseconds', val('xsd:dateTime', '1970-01-01T00:00:01.234567Z'), new Date(1234)],
    ['an enum', val('VirtualMachinePowerState', 'poweredOn'), 'poweredOn'],
    ['any prefix for xsi', '<val xmlns:_XMLSchema-instance="x" _XMLSchema-instance:type="int">1</val>', 1],
    [
      'a reference',
      '<val type="Folder" xsi:type="ManagedObjectReference">group-v4</val>',
      ref('Folder', 'group-v4'),
    ],
    [
      'a fault with only its words',
      val('LocalizedMethodFault', '<localizedMessage>no</localizedMessage>'),
      { _type: 'LocalizedMethodFault', localizedMessage: 'no', fault: { _type: 'MethodFault' } },
    ],
    ['an empty array', val('ArrayOfOptionValue', ''), []],
    [
      'strings',
      val('ArrayOfString', '<string xsi:type="xsd:string">1</string>\n<string>2</string>'),
      ['1', '2'],
    ],
    ['longs', val('ArrayOfLong', '<long>1</long>'), [1n]],
    [
      'references',
      val(
        'ArrayOfManagedObjectReference',
        '<ManagedObjectReference type="Network">n-1</ManagedObjectReference>',
      ),
      [ref('Network', 'n-1')],
    ],
    [
      'a subtype, past elements that it does not know',
      devices(
        'VirtualDisk',
        '<key>2000</key><novel><key>9</key>x</novel><capacityInKB>4</capacityInKB><iofilter>f</iofilter>',
      ),
      [{ _type: 'VirtualDisk', key: 2000, capacityInKB: 4n, iofilter: ['f'] }],
    ],
    [
      'an unknown subtype, with the fields of its base',
      devices('VirtualNovelty', '<key>1</key><novel>2</novel>'),
      [{ _type: 'VirtualNovelty', key: 1 }],
    ],
  ];
  for (const [name, xml, expected] of values) {
    it(`reads ${name}`, () => assert.deepEqual(valueIn(retrieved(xml)), expected));
  }

  it('gives the same value however the reply is cut into chunks', () => {
    fc.assert(
      fc.property(fc.constantFrom(...values), fc.integer({ min: 1, max: 60 }), ([, xml, expected], size) => {
        assert.deepEqual(valueIn(retrieved(xml).match(new RegExp(`.{1,${size}}`, 'gs'))!), expected);
      }),
      { seed: 3 },
    );
  });

  it('drops a field that could not be sent back in the negotiated version', () => {
    const xml = retrieved(devices('VirtualVmxnet3', '<key>1</key><numaNode>0</numaNode>'));
    assert.equal(valueIn(xml, '8.0.0.1')[0].numaNode, 0);
    assert.deepEqual(valueIn(xml, '7.0.3.0'), [{ _type: 'VirtualVmxnet3', key: 1 }]);
  });

  for (const [method, expected] of [
    ['FindAllByUuid', []],
    ['ModifyListView', []],
    ['WaitForUpdatesEx', undefined],
    ['Logout', undefined],
  ] as const) {
    it(`reads an empty reply to ${method}`, () =>
      assert.deepEqual(decode(method, response(method)), expected));
  }

  const faults: [string, string, string][] = [
    [fault('InvalidLogin', 'Cannot complete login.'), 'TaskFailed', 'Cannot complete login. (InvalidLogin)'],
    [
      fault(
        'NoPermission',
        'Denied.',
        '<object type="Folder">group-v4</object><privilegeId>A.B</privilegeId>',
      ),
      'PermissionDenied',
      'Denied. Grant the account A.B on Folder group-v4. (NoPermission)',
    ],
    [
      fault(
        'NoPermission',
        'Denied.',
        '<missingPrivileges><entity type="Datastore">d-1</entity><privilegeIds>A</privilegeIds><privilegeIds>B</privilegeIds></missingPrivileges>' +
          '<missingPrivileges><entity type="Network">n-1</entity><privilegeIds>C</privilegeIds></missingPrivileges>',
      ),
      'PermissionDenied',
      'Denied. Grant the account A, B on Datastore d-1. Grant the account C on Network n-1. (NoPermission)',
    ],
    [
      fault(
        'NotAuthenticated',
        'No session.',
        '<object type="Folder">group-d1</object><privilegeId>System.View</privilegeId>',
      ),
      'TaskFailed',
      'No session. (NotAuthenticated)',
    ],
    [
      fault(
        'InvalidDeviceSpec',
        'Bad device.',
        '<faultMessage><key>k</key><message>No unit.</message></faultMessage><deviceIndex>0</deviceIndex>',
      ),
      'TaskFailed',
      'Bad device. No unit. (InvalidDeviceSpec)',
    ],
    [
      envelope(
        '<soapenv:Fault><faultcode>ClientFaultCode</faultcode><faultstring>Unparsable.</faultstring></soapenv:Fault>',
      ),
      'TaskFailed',
      'Unparsable. (MethodFault)',
    ],
  ];
  for (const [xml, reason, message] of faults) {
    it(`throws the fault "${message}"`, () => {
      assert.throws(() => decode('Destroy_Task', xml), {
        reason,
        message: `Destroy_Task failed: ${message}`,
      });
    });
  }

  const isNoVerdict = (error: unknown) => error instanceof Error && !(error instanceof Fault);

  it('takes no part of a reply for the whole', () => {
    for (const xml of [
      response('FindAllByUuid', '<returnval type="VirtualMachine">vm-1</returnval>'),
      fault('X', 'x'),
    ]) {
      for (let length = 0; length < xml.length; length++) {
        assert.throws(() => decode('FindAllByUuid', xml.slice(0, length)), isNoVerdict);
      }
    }
  });

  it('never reads a page that is not the reply as "nothing found"', () => {
    for (const xml of ['<html><body>Sign in</body></html>', '{}', envelope(''), response('Logout')]) {
      assert.throws(() => decode('FindAllByUuid', xml), isNoVerdict);
    }
    assert.throws(() => decode('Destroy_Task', response('Destroy_Task')), /holds no result/);
  });

  it('stops at endless nesting', () => {
    assert.throws(() => decode('Logout', response('Logout', '<a>'.repeat(1000))), /nested too deeply/);
  });
});
