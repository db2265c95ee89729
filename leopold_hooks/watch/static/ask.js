// Asks the server. One that is suspended, or behind a tunnel that has stalled, refuses nothing and
// says nothing. So silence is timed, while an answer that keeps coming may take as long as it needs.

const SILENT_MS = 3000;
const GIVE_UP_MS = 6000; // a fresh connection may get through

/** The text at a path, or null if there is none. `onSilence` is told when nothing comes. */
export async function get(path, onSilence) {
  const request = new AbortController();
  let timers = [];
  const stopTimers = () => timers.forEach(clearTimeout);
  const startTimers = () => {
    stopTimers();
    timers = [setTimeout(onSilence, SILENT_MS), setTimeout(() => request.abort(), GIVE_UP_MS)];
  };
  try {
    startTimers();
    const response = await fetch(path, { signal: request.signal });
    if (response.status === 404) return null;
    if (!response.ok) throw new Error(`${path}: ${response.status}`);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      text += part.value;
      startTimers();
    }
    return text;
  } finally {
    stopTimers();
  }
}
