// An instance on a thread, which unlike Node's first can be given a large stack. Each message is a request.

import { parentPort } from "node:worker_threads";

import { Instance } from "../src/checker/instance";
import { builtModule } from "./built";

const module = await builtModule();
let instance: Instance | undefined;

async function answer(request: object) {
  instance ??= await Instance.create(module, () => undefined);
  const reply = await instance.ask(request);
  if (reply.isSpent) instance = undefined;
  parentPort?.postMessage(reply);
}

parentPort?.on("message", (request: object) => void answer(request));
