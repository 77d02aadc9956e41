// With its telemetry off, promptfoo still posts one event to say so. These cases need no request of promptfoo's own.
globalThis.fetch = () => Promise.reject(new Error("promptfoo is kept off the network; see offline.mjs"));
