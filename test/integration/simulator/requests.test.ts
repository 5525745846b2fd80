import assert from 'node:assert/strict';
import { faultOf, eachTestGets, type RawClient, ref, text } from './raw-client.ts';
import { vmRef } from './specs.ts';

describe('simulator: request checks', () => {
  let client: RawClient;
  eachTestGets((fresh) => (client = fresh));

  const reconfigure = async (spec: string, action?: string): Promise<string> =>
    client.send('ReconfigVM_Task', await vmRef(client, 'foreign-vm'), spec, action);
  const change = (body: string): string =>
    `<spec><deviceChange xsi:type="VirtualDeviceConfigSpec">${body}</deviceChange></spec>`;

  const refused: [what: string, spec: string, message: RegExp][] = [
    ['an unknown element', '<spec><cpus>2</cpus></spec>', /ReconfigVM_Task.spec.cpus: unknown/],
    [
      'elements out of order',
      '<spec><memoryMB>4</memoryMB><numCPUs>2</numCPUs></spec>',
      /spec.numCPUs: out of order/,
    ],
    [
      'a repeated element',
      '<spec><numCPUs>2</numCPUs><numCPUs>2</numCPUs></spec>',
      /numCPUs: may appear only once/,
    ],
    ['a missing argument', '', /ReconfigVM_Task.spec: required/],
    [
      'a missing nested field',
      change('<device xsi:type="VirtualDisk"><key>1</key></device>'),
      /device.capacityInKB: required/,
    ],
    ['a subtype without xsi:type', change('<device><key>1</key></device>'), /device: xsi:type is missing/],
    ['the wrong xsi:type', change('<device xsi:type="OptionValue"/>'), /is not a VirtualDevice/],
    [
      'an anyType without xsi:type',
      '<spec><extraConfig xsi:type="OptionValue"><key>a</key><value>b</value></extraConfig></spec>',
      /extraConfig.value: xsi:type is missing/,
    ],
    ['an unknown enum value', change('<operation>grow</operation>'), /operation: .* is not one of add/],
    ['an int out of range', '<spec><numCPUs>4294967296</numCPUs></spec>', /numCPUs: .* 32-bit/],
    ['another namespace', '<spec xmlns="urn:other"/>', /spec: .* namespace/],
  ];
  for (const [what, spec, message] of refused) {
    it(`refuses ${what}`, async () => {
      const reply = await reconfigure(spec);
      assert.equal(faultOf(reply), 'InvalidRequest');
      assert.match(text(reply, 'faultstring'), message);
    });
  }

  it('refuses a field that is newer than the SOAPAction', async () => {
    const spec = '<spec><ftEncryptionMode>ftEncryptionDisabled</ftEncryptionMode></spec>';
    assert.match(await reconfigure(spec, 'urn:vim25/6.7.3'), /ftEncryptionMode: needs API version 7.0.2.0/);
    assert.equal(faultOf(await reconfigure(spec, 'urn:vim25/7.0.2.0')), undefined);
  });

  it('refuses a call without SOAPAction', async () => {
    assert.match(await reconfigure('<spec/>', ''), /SOAPAction/);
  });

  it('refuses a body that is not SOAP', async () => {
    assert.equal(faultOf((await client.http('POST', '/sdk', {}, '<a>')).text), 'InvalidRequest');
  });

  it('fails a read with a bad property path', async () => {
    const vm = await vmRef(client, 'foreign-vm');
    for (const path of ['config.nope', 'Name', 'guest.net.ipAddress', 'parent.value']) {
      const reply = await client.read(vm, 'name', path);
      assert.match(reply, /<faultcode>/);
      assert.equal(faultOf(reply), 'InvalidProperty');
    }
  });

  it('refuses to replace a cluster configuration', async () => {
    const cluster = await client.find('/DC0/host/DC0_C0');
    const body = (modify: boolean): string =>
      `<spec xsi:type="ClusterConfigSpecEx"/><modify>${modify}</modify>`;
    assert.equal(
      faultOf(await client.send('ReconfigureComputeResource_Task', cluster, body(false))),
      'InvalidArgument',
    );
    assert.equal(await client.run('ReconfigureComputeResource_Task', cluster, body(true)), 'success');
  });

  it('checks calls on /pbm, and takes their session from the SOAP header alone', async () => {
    const manager = ref('PbmProfileProfileManager', 'ProfileManager');
    const good = '<resourceType><resourceType>STORAGE</resourceType></resourceType>';
    for (const [body, options, expected] of [
      [good, {}, undefined],
      [good, { soapAction: 'urn:pbm/' }, undefined],
      [good, { soapAction: 'urn:vim25/8.0.3.0' }, 'InvalidRequest'],
      ['', {}, 'InvalidRequest'],
      [`${good}<name>gold</name>`, {}, 'InvalidRequest'],
      [good, { inHeader: false }, 'NotAuthenticated'],
    ] as const) {
      assert.equal(faultOf(await client.sendPbm('PbmQueryProfile', manager, body, options)), expected);
    }
  });

  describe('at another API version', () => {
    let old: RawClient;
    eachTestGets((fresh) => (old = fresh), { apiVersion: '7.0.1.0' });

    it('reports it, and knows no newer field whatever the client claims', async () => {
      assert.equal(text((await old.http('GET', '/sdk/vimServiceVersions.xml')).text, 'version'), '7.0.1.0');
      const content = await old.send('RetrieveServiceContent', ref('ServiceInstance', 'ServiceInstance'));
      assert.equal(text(content, 'apiVersion'), '7.0.1.0');
      const spec = '<spec><ftEncryptionMode>ftEncryptionDisabled</ftEncryptionMode></spec>';
      assert.match(
        await old.send('ReconfigVM_Task', await vmRef(old, 'foreign-vm'), spec),
        /needs API version/,
      );
    });

    it('knows no newer method, type or property', async () => {
      const vm = await vmRef(old, 'foreign-vm');
      assert.match(await old.send('ConnectNvmeControllerEx_Task', vm), /needs API version 7.0.3.0/);
      const value = '<value xsi:type="VirtualMachineVirtualDeviceGroups"/>';
      assert.match(
        await old.send(
          'ReconfigVM_Task',
          vm,
          `<spec><extraConfig xsi:type="OptionValue"><key>a</key>${value}</extraConfig></spec>`,
        ),
        /needs API version 8/,
      );
      const read = (path: string) =>
        old.send(
          'RetrievePropertiesEx',
          ref('PropertyCollector', 'propertyCollector'),
          `<specSet><propSet><type>VirtualMachine</type><pathSet>${path}</pathSet></propSet>` +
            `<objectSet><obj type="VirtualMachine">${vm.id}</obj></objectSet></specSet><options/>`,
        );
      assert.match(await read('config.ftEncryptionMode'), /needs API version 7.0.2.0/);
      assert.equal(faultOf(await read('config.migrateEncryption')), undefined);
    });
  });
});
