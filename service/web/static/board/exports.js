// Where a board reads its CSV. Each source gives the bytes, and when they were written.
// Its `subject` is what messages call it.

import { listOf } from "../ui/controls.js";

/** An export that the site's proxy serves on the console's own origin. */
export function servedExport(address, subject = "The export") {
  const url = new URL(address, location.origin);
  if (url.origin !== location.origin) {
    throw new Error(`${subject} must be served from the same host and port as the console.`);
  }
  async function read(signal) {
    const reply = await fetch(url, { cache: "no-store", signal }).catch(() => {
      throw new Error(`${subject} cannot be read: its server does not answer.`);
    });
    if (!reply.ok) throw new Error(`${subject} cannot be read (HTTP ${reply.status}).`);
    const [written, sent] = ["Last-Modified", "Date"].map((name) =>
      Date.parse(reply.headers.get(name)),
    );
    if (Number.isNaN(written))
      throw new Error(`${subject} has no Last-Modified header, so its age cannot be told.`);
    // Take the file's age from the server's clock, since the screen's may be wrong.
    const age = (sent || Date.now()) - written;
    return {
      body: new Blob([await reply.arrayBuffer()]),
      stamp: written,
      writtenAt: Date.now() - age,
    };
  }
  return { name: url.pathname, subject, read };
}

/** A file that this browser was given, and reads afresh each time. */
function fileExport(handle, subject = "The export") {
  async function read() {
    try {
      const file = await handle.getFile();
      return {
        body: new Blob([await file.arrayBuffer()]),
        stamp: file.lastModified,
        writtenAt: file.lastModified,
      };
    } catch (error) {
      const refused = error.name === "NotAllowedError";
      const text = refused
        ? "The browser needs your leave to read the export again."
        : `${subject} cannot be read.`;
      throw Object.assign(new Error(text), {
        allow: refused && (() => handle.requestPermission()),
      });
    }
  }
  return { name: handle.name, subject, read };
}

/** The sources that a board's address names: the patients' export, then those of readings. */
export async function sourcesOf(query) {
  const [handle, ...others] = await Promise.all(
    [query.file, ...listOf(query.readings_file ?? "")].map((key) => key && keptHandle(key)),
  );
  if (!query.model || !(query.export || handle) || !others.every(Boolean))
    throw new Error("This board has no model or no export. Set it up under Triage board.");
  const readings = "An export of readings";
  return [
    query.export ? servedExport(query.export) : fileExport(handle),
    ...listOf(query.readings ?? "").map((address) => servedExport(address, readings)),
    ...others.map((own) => fileExport(own, readings)),
  ];
}

// File handles are stored so that a board survives a restart. They hold none of the content.
const kept = new Map();

/** Stores a handle and returns its key for the board's URL. A browser may show several boards. */
export async function keepHandle(handle) {
  const key = crypto.randomUUID();
  kept.set(key, handle);
  await settled((await handles("readwrite")).put(handle, key));
  return key;
}

async function keptHandle(key) {
  return kept.get(key) ?? settled((await handles("readonly")).get(key));
}

async function handles(mode) {
  const opening = indexedDB.open("wardrank");
  opening.onupgradeneeded = () => opening.result.createObjectStore("handles");
  return (await settled(opening)).transaction("handles", mode).objectStore("handles");
}

function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
