import assert from 'node:assert/strict';
import { imageFault } from '../../../../pkg/components/image.ts';
import { BAD_IMAGES, GOOD_IMAGES } from '../../../fixtures/images.ts';

describe('a reference to the image', () => {
  for (const image of GOOD_IMAGES) it(`may be ${image}`, () => assert.equal(imageFault(image), undefined));

  for (const [image, fault] of [
    ...BAD_IMAGES,
    ['registry.example.com/capv-ts:${TAG}', /tag of/],
    ['registry.example.com/capv-ts:v2\n', /tag of/],
    ['', /registry's host/],
    ['registry.example.com:5000/capv-ts', /tag or a digest/],
  ] as const)
    it(`may not be ${JSON.stringify(image).slice(0, 60)}`, () =>
      assert.match(imageFault(image) ?? '', fault));
});
