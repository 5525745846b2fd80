import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { renderComponents } from '../../../../pkg/components/provider.ts';

describe('renderComponents', () => {
  const objects = parseAllDocuments(renderComponents()).map((document) => document.toJS());
  const only = (kind: string) => {
    const found = objects.filter((object) => object.kind === kind);
    assert.equal(found.length, 1, `one ${kind}`);
    return found[0];
  };

  it("meets clusterctl's contract", () => {
    assert.equal(only('Namespace'), objects[0]);
    for (const { metadata } of objects)
      assert.equal(metadata.labels['cluster.x-k8s.io/provider'], 'infrastructure-vsphere', metadata.name);
    assert.equal(only('Deployment').spec.template.spec.containers[0].name, 'manager');
  });

  it("runs the image of the package's version", () => {
    const { version } = JSON.parse(
      readFileSync(new URL('../../../../package.json', import.meta.url), 'utf8'),
    );
    assert.equal(only('Deployment').spec.template.spec.containers[0].image, `localhost/capv-ts:v${version}`);
  });

  it('names another image in place of that one, and changes nothing else', () => {
    const image = 'registry.example.com:5000/capv-ts:v2';
    const own = only('Deployment').spec.template.spec.containers[0].image;
    assert.ok(renderComponents(image) === renderComponents().replace(own, image));
    assert.ok(!renderComponents(image).includes('localhost/'));
  });

  // No test runs a pod, so nothing else would notice a broken link.
  it('links the webhooks to the pod, and the pod to its Secrets', () => {
    const [service, certificate, pod] = [
      only('Service'),
      only('Certificate'),
      only('Deployment').spec.template,
    ];
    for (const { metadata, webhooks } of [
      only('MutatingWebhookConfiguration'),
      only('ValidatingWebhookConfiguration'),
    ]) {
      assert.equal(
        metadata.annotations['cert-manager.io/inject-ca-from'],
        `${certificate.metadata.namespace}/${certificate.metadata.name}`,
      );
      for (const { clientConfig } of webhooks) {
        assert.equal(clientConfig.service.name, service.metadata.name);
        assert.ok(
          certificate.spec.dnsNames.includes(
            `${clientConfig.service.name}.${clientConfig.service.namespace}.svc`,
          ),
        );
      }
    }
    const [{ args, ports, volumeMounts }] = pod.spec.containers;
    const mountOf = (secret: string) => {
      const volume = pod.spec.volumes.find((candidate: any) => candidate.secret.secretName === secret);
      return volumeMounts.find(({ name }: any) => name === volume.name).mountPath;
    };
    const port = ports.find(({ name }: any) => name === service.spec.ports[0].targetPort);
    assert.deepEqual(service.spec.selector, pod.metadata.labels);
    assert.ok(args.includes(`--webhook-port=${port.containerPort}`));
    assert.ok(args.includes(`--webhook-cert-dir=${mountOf(certificate.spec.secretName)}`));
    assert.ok(args.includes(`--credentials-file=${mountOf(only('Secret').metadata.name)}/credentials.yaml`));
  });
});
