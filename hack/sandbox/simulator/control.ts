/** Calls the simulator's control API. Entities are named by managed object id, by inventory path or by name. */
export type ControlCall = <Result = void>(name: string, body?: object) => Promise<Result>;
