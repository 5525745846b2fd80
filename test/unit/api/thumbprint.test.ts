import assert from 'node:assert/strict';
import { isThumbprint } from '../../../api/thumbprint.ts';

const bytes = (count: number, separator: string) => Array(count).fill('aB').join(separator);

describe('isThumbprint', () => {
  it('takes 20 or 32 bytes and no other length, with or without colons', () => {
    for (let count = 0; count <= 64; count++) {
      for (const separator of ['', ':'])
        assert.equal(isThumbprint(bytes(count, separator)), count === 20 || count === 32);
    }
  });
  it('refuses anything else around or between the bytes', () => {
    const good = bytes(20, ':');
    for (const text of [`${good}:`, `${good}\n`, `SHA1=${good}`, good.replace('a', 'g'), bytes(20, ' ')]) {
      assert.equal(isThumbprint(text), false, text);
    }
  });
});
