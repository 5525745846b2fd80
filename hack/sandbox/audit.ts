// The API server's own record of what our manager asked of it.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { MANAGER_USER } from './manager.ts';
import type { Workspace } from './workspace.ts';

export interface AuditedRequest {
  readonly verb: string;
  /** The plural, with any subresource: vspherevms/status. */
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly code: number;
}

interface AuditEvent {
  verb: string;
  requestURI: string;
  objectRef?: { resource: string; subresource?: string; namespace?: string; name?: string };
  responseStatus: { code: number };
}

export interface Audit {
  readonly apiServerFlags: readonly string[];
  /** Every finished request so far, oldest first, refused ones too. */
  requests(): AuditedRequest[];
}

export function auditManager(workspace: Workspace): Audit {
  const logPath = workspace.write('audit.log', '');
  const policy = {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived', 'ResponseStarted'],
    rules: [{ level: 'Metadata', users: [MANAGER_USER] }],
  };
  const requests: AuditedRequest[] = [];
  let parsedBytes = 0;
  return {
    apiServerFlags: [
      `--audit-policy-file=${workspace.write('audit-policy.json', JSON.stringify(policy))}`,
      `--audit-log-path=${logPath}`,
      // In megabytes: the log must never rotate.
      '--audit-log-maxsize=100000',
    ],
    requests() {
      const fresh = readFrom(logPath, parsedBytes);
      // What follows the last newline is still being written.
      const whole = fresh.subarray(0, fresh.lastIndexOf('\n') + 1);
      parsedBytes += whole.length;
      for (const line of whole.toString().split('\n').slice(0, -1)) requests.push(requestOf(line));
      return [...requests];
    },
  };
}

function readFrom(path: string, position: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(fstatSync(file).size - position);
    return buffer.subarray(0, readSync(file, buffer, { position }));
  } finally {
    closeSync(file);
  }
}

export function isWrite({ verb }: AuditedRequest): boolean {
  return !['get', 'list', 'watch'].includes(verb);
}

function requestOf(line: string): AuditedRequest {
  const { verb, requestURI, objectRef, responseStatus } = JSON.parse(line) as AuditEvent;
  const { resource = requestURI, subresource, namespace, name } = objectRef ?? {};
  return {
    verb,
    resource: subresource ? `${resource}/${subresource}` : resource,
    namespace,
    name,
    code: responseStatus.code,
  };
}
