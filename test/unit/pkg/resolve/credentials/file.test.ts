import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { Problem } from '../../../../../pkg/common/errors.ts';
import { YamlSource } from '../../../../../pkg/manifest/syntax.ts';
import { CredentialsFile, parseCredentials } from '../../../../../pkg/resolve/credentials/file.ts';
import { savedForms } from '../../../../fixtures/saved-text.ts';
import { background, deferred, tempDirectory, useCleanup } from '../../kube/support.ts';

const withPassword = (text: string) => `username: LAB\\admin\npassword: ${text}\n`;

describe('parseCredentials', () => {
  for (const [text, password] of [
    [withPassword('007'), '007'],
    [withPassword('no'), 'no'],
    [withPassword('1e3 # comment'), '1e3'],
    [withPassword("'!a''#: ü '"), "!a'#: ü "],
    [withPassword('x').replaceAll('\n', '\r\n'), 'x'],
    [`\ufeff${withPassword('x')}`, 'x'],
    ['---\nPASSWORD: x\nUserName: LAB\\admin\nserver: vc', 'x'],
    ['{"username": "LAB\\\\admin", "password": "x"}', 'x'],
  ] as const) {
    it(`reads ${JSON.stringify(text)}`, () => {
      assert.deepEqual(parseCredentials('f', Buffer.from(text)), { username: 'LAB\\admin', password });
    });
  }

  for (const [form, save] of savedForms) {
    it(`reads ${form}`, () => {
      assert.deepEqual(parseCredentials('f', save(withPassword('é'))), {
        username: 'LAB\\admin',
        password: 'é',
      });
    });
  }

  const invalid = (fix: string) => `is not valid YAML at line 2 (${fix})`;
  const quoteIt = 'put values with special characters in quotes';
  const cases: [string | Buffer, string][] = [
    [Buffer.from(withPassword('sécret'), 'latin1'), 'is neither UTF-8, nor UTF-16 with a byte order mark'],
    ...['!secret', '@secret'].map((text): [string, string] => [withPassword(text), invalid(quoteIt)]),
    [withPassword('sec: ret'), invalid(`check the indentation, and ${quoteIt}`)],
    [withPassword("'{{ secret }}'"), 'has a placeholder for the password'],
    [withPassword('['.repeat(201)), 'is nested more than 200 deep, or an alias refers to itself'],
    ...['[secret]', '{secret}', '*secret', '&secret', '&sec ret'].map((text): [string, string] => [
      withPassword(text),
      'needs quotes around the password',
    ]),
    [withPassword(''), 'has no "password"'],
    ['', 'has no "username"'],
    ['secret', 'has no "username"'],
  ];
  for (const [content, fault] of cases) {
    it(`says that ${typeof content === 'string' ? JSON.stringify(content) : 'another encoding'} ${fault}`, () => {
      const problem = parseCredentials('f', Buffer.from(content));
      assert.ok(problem instanceof Problem);
      assert.equal(
        problem.message,
        `the manager's credentials file f ${fault}: correct it, or set spec.identityRef on the VSphereCluster`,
      );
    });
  }
});

describe('CredentialsFile', () => {
  const cleanup = useCleanup();

  it('starts without the file, and tells when it arrives', async () => {
    const path = join(tempDirectory(cleanup), 'credentials.yaml');
    const file = await CredentialsFile.load(path);
    assert.throws(() => file.get(), {
      reason: 'CredentialsNotAvailable',
      message: /credentials.yaml does not exist: correct it/,
    });
    const changed = deferred();
    file.onChange(changed.resolve);
    background(cleanup, (signal) => file.run(signal));
    writeFileSync(path, withPassword('x'));
    await changed.promise;
    assert.equal(file.get().password, 'x');
  });

  it('parses the file only when its text changes, and tells only when the account does', async () => {
    const path = join(tempDirectory(cleanup), 'credentials.yaml');
    writeFileSync(path, withPassword('x'));
    const file = await CredentialsFile.load(path);
    const parsing = mock.method(YamlSource.prototype, 'documents');
    let changes = 0;
    file.onChange(() => changes++);
    const seen = [];
    for (const password of ['x', 'x # a comment', 'y', 'y']) {
      writeFileSync(path, withPassword(password));
      await file.refresh();
      seen.push(`${parsing.mock.callCount()} parsed, ${changes} told`);
    }
    parsing.mock.restore();
    assert.deepEqual(seen, ['0 parsed, 0 told', '1 parsed, 0 told', '2 parsed, 1 told', '2 parsed, 1 told']);
  });
});
