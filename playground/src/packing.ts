// Bytes as compressed text that can stand in a link or a script: deflate, in the base 64 of URLs.

export async function pack(bytes: BlobPart) {
  const stream = new Blob([bytes]).stream().pipeThrough(new CompressionStream("deflate"));
  const packed = new Uint8Array(await new Response(stream).arrayBuffer());
  const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** It is rejected if the text is damaged, or stands for more than `mostBytes`. */
export async function unpack(text: string, mostBytes = Infinity) {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const packed = new Uint8Array(binary.length);
  for (let at = 0; at < packed.length; at++) packed[at] = binary.charCodeAt(at);
  const reader = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const parts: BlobPart[] = [];
  let length = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    length += part.value.length;
    if (length > mostBytes) throw new RangeError("it is too large");
    parts.push(part.value);
  }
  return new Blob(parts).arrayBuffer();
}
