// The script of a worker. Its first message is the compiled module, and each later one a request.

import { Instance } from "./instance";
import type { Reply } from "./protocol";

let instance: Promise<Instance> | undefined;

async function answer(request: object, ready: Promise<Instance>): Promise<Reply> {
  try {
    return await (await ready).ask(request);
  } catch (error) {
    return { error: `The checker cannot start in this browser: ${String(error)}`, isSpent: true };
  }
}

onmessage = async ({ data }: MessageEvent<object>) => {
  if (instance) postMessage(await answer(data, instance));
  else {
    instance = Instance.create(data, (progress) => {
      postMessage({ progress });
    });
  }
};
