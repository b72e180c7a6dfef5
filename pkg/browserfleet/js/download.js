// Fetches a URL of this origin, and keeps its body as bytes. Nothing of it is run.

/**
 * @param {string} url
 * @param {number} limit
 */
async function download(url, limit) {
  const response = await fetch(url, { credentials: "include", referrerPolicy: "no-referrer" });
  /** @type {BlobPart[]} */
  const chunks = [];
  let size = 0;
  const reader = response.body?.getReader();
  while (reader && size <= limit) {
    const { done, value } = await reader.read(); // this throws if the body is cut short
    if (done) break;
    chunks.push(value);
    size += value.length;
  }
  await reader?.cancel();
  const encoded = await new Promise((resolve, reject) => {
    const file = new FileReader();
    file.onload = () => resolve(file.result);
    file.onerror = () => reject(file.error);
    file.readAsDataURL(new Blob(chunks).slice(0, limit + 1));
  });
  return { status: response.status, header: Object.fromEntries(response.headers), body: encoded.split(",")[1] ?? "" };
}
