import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { LoginGuard } from '../../../../pkg/vsphere/login-guard.ts';
import { RestClient } from '../../../../pkg/vsphere/rest.ts';
import { attachTags } from '../../../../pkg/vsphere/tags.ts';
import { useCleanup } from '../kube/support.ts';
import { mockServer, ref } from './support.ts';

const sessionPath = '/rest/com/vmware/cis/session';
const attachPath = '/rest/com/vmware/cis/tagging/tag-association?~action=attach-multiple-tags-to-object';
const attached = [200, '{"value":{"success":true,"error_messages":[]}}'] as const;
const token = (value: string) => [200, `{"value":"${value}"}`] as const;
/** "user:pä:ss" in UTF-8. */
const basic = 'dXNlcjpww6Q6c3M=';

describe('RestClient', () => {
  const cleanup = useCleanup();

  async function answering(...replies: (readonly [number, string])[]) {
    const { http, requests } = await mockServer(cleanup, ({ response }) => {
      const [status, body] = replies.shift()!;
      response.writeHead(status).end(body);
    });
    const credentials = { username: 'user', password: 'pä:ss' };
    const rest = new RestClient({
      http,
      credentials,
      guard: new LoginGuard(),
      signal: new AbortController().signal,
    });
    const sent = () =>
      requests.map(({ request: { method, url, headers } }) => [
        method,
        url,
        headers.authorization ?? headers['vmware-api-session-id'],
      ]);
    return { rest, requests, sent, attach: () => attachTags(rest, ref('VirtualMachine', 'vm-1'), ['t"1']) };
  }

  it('logs in on first use, again after an expiry, and out once', async () => {
    const { rest, attach, sent, requests } = await answering(
      token('a'),
      attached,
      [401, ''],
      token('b'),
      attached,
      [200, ''],
    );
    await rest.logOut(5000);
    await attach();
    await attach();
    await rest.logOut(5000);
    await rest.logOut(5000);
    assert.deepEqual(sent(), [
      ['POST', sessionPath, `Basic ${basic}`],
      ['POST', attachPath, 'a'],
      ['POST', attachPath, 'a'],
      ['POST', sessionPath, `Basic ${basic}`],
      ['POST', attachPath, 'b'],
      ['DELETE', sessionPath, 'b'],
    ]);
    assert.equal(requests[0]!.request.headers['vmware-use-header-authn'], 'true');
    assert.deepEqual(JSON.parse(requests[1]!.body), {
      object_id: { type: 'VirtualMachine', id: 'vm-1' },
      tag_ids: ['t"1'],
    });
  });

  it('tries a rejected password once, and shows it nowhere', async () => {
    const { attach, requests } = await answering([401, '']);
    const isClean = (error: any) =>
      error.reason === 'InvalidCredentials' && !new RegExp(`pä:ss|${basic}`).test(inspect(error));
    await assert.rejects(attach(), isClean);
    await assert.rejects(attach(), isClean);
    assert.equal(requests.length, 1);
  });

  for (const [status, body, reason, message] of [
    [
      403,
      '{"value":{"messages":[{"default_message":"Denied."}]}}',
      'PermissionDenied',
      /^AttachTags failed with HTTP 403. Denied.$/,
    ],
    [503, 'no healthy upstream', 'TaskFailed', /^AttachTags failed with HTTP 503.$/],
    [
      200,
      '{"value":{"success":false,"error_messages":[{"default_message":"a"},{"default_message":"b"}]}}',
      'TaskFailed',
      /^AttachTags failed: a; b$/,
    ],
    [200, '{"value":7}', 'VCenterUnreachable', /not of the expected form/],
    [200, '<html>Sign in</html>', 'VCenterUnreachable', /not of the expected form/],
  ] as const) {
    it(`reports ${status} ${body}`, async () => {
      const { attach } = await answering(token('a'), [status, body]);
      await assert.rejects(attach(), { reason, message });
    });
  }
});
