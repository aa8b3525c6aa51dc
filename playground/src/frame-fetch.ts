// The page of `game play --web` talks to its server with `fetch`. Bundled with this one, it talks to the playground.

export function fetch(_path: string, { body }: { body: string }) {
  return new Promise<Response>((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }: MessageEvent<{ status: number; body: string }>) => {
      resolve(new Response(data.body, { status: data.status }));
    };
    parent.postMessage(body, "*", [port2]);
  });
}
