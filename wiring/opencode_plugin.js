// Written by TokenOps $VERSION, which rewrites it: edits here are lost.
// Remove it with `tokenops hooks uninstall --client opencode`, or delete the file.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";

const WIRED = $WIRED;

// Runs one hook. A missing program, a timeout or unreadable output is no objection.
function run(hook, payload) {
  return new Promise((resolve) => {
    if (!WIRED.hooks[hook]) return resolve({});
    const [program, ...before] = WIRED.launcher;
    const options = { timeout: WIRED.timeout * 1000, killSignal: "SIGKILL", windowsHide: true };
    const child = execFile(program, [...before, ...WIRED.hooks[hook]], options, (error, output) => {
      try {
        resolve((!error && JSON.parse(output)) || {});
      } catch {
        resolve({});
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  }).catch(() => ({}));
}

// Whatever our own code throws, the agent goes on.
function safely(handle) {
  return async (...given) => {
    try {
      return await handle(...given);
    } catch {}
  };
}

// The one throw that gets out: opencode gives its message to the model.
function refusing(decide) {
  return async (...given) => {
    const reason = await safely(decide)(...given);
    if (typeof reason === "string") throw new Error(reason);
  };
}

// What both versions of opencode do, in the field names of Claude Code's hooks.
function hooks(cwd, toast) {
  const contexts = new Map(); // a session's id changes here whenever it may have lost something
  const models = new Map();

  async function ask(hook, event, session, fields) {
    if (!contexts.has(session)) contexts.set(session, randomUUID());
    const answer = await run(hook, {
      hook_event_name: event,
      session_id: session,
      context_id: contexts.get(session),
      cwd,
      mute: !toast,
      ...models.get(session),
      ...fields,
    });
    if (answer.toast && toast) safely(toast)(answer.toast);
    return answer.refuse;
  }

  const about = (tool, id, input) => ({ tool_name: tool, tool_use_id: id, tool_input: input });
  return {
    forget: (session) => (session ? contexts.delete(session) : contexts.clear()),
    stop: (session) => ask("coach", "Stop", session),
    prompt(session, prompt, model) {
      if (model) models.set(session, { provider: model.providerID, model: model.modelID });
      return ask("route-guard", "UserPromptSubmit", session, { prompt });
    },
    async before(session, tool, id, input) {
      const call = about(tool, id, input);
      const refusal = await ask("boundary", "PreToolUse", session, call);
      return refusal ?? (tool === "read" && ask("read-guard", "PreToolUse", session, call));
    },
    async after(session, tool, id, input, metadata) {
      const call = { ...about(tool, id, input), tool_response: { truncated: metadata?.truncated } };
      if (tool === "read") await ask("read-guard", "PostToolUse", session, call);
    },
  };
}

const LOSES_CONTEXT = /compact|revert|prun|message\.(part\.)?removed/;

// opencode 1
async function server({ client, directory }) {
  const toast = (message) =>
    client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } });
  const on = hooks(directory, toast);
  return {
    "chat.message": safely(async (input, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      await on.prompt(input.sessionID, typed.map((part) => part.text).join("\n"), message.model);
    }),
    "tool.execute.before": refusing(({ sessionID, tool, callID }, { args }) =>
      on.before(sessionID, tool, callID, args),
    ),
    "tool.execute.after": safely(({ sessionID, tool, callID, args }, { metadata }) =>
      on.after(sessionID, tool, callID, args, metadata),
    ),
    event: safely(async ({ event: { type, properties } }) => {
      const pruned = properties.part?.state?.time?.compacted;
      if (pruned || LOSES_CONTEXT.test(type)) on.forget(properties.sessionID);
      if (type === "session.idle") await on.stop(properties.sessionID);
    }),
  };
}

// opencode 2. Version 1 calls it too, with no `tool`.
async function setup(ctx) {
  if (!ctx?.tool) return;
  const on = hooks(ctx.location?.directory ?? process.cwd());
  await ctx.tool.hook(
    "execute.before",
    refusing(({ sessionID, tool, id, input }) => on.before(sessionID, tool, id, input)),
  );
  await ctx.tool.hook(
    "execute.after",
    safely(({ sessionID, tool, id, input, result }) =>
      on.after(sessionID, tool, id, input, result?.metadata),
    ),
  );
  safely(async () => {
    for await (const { type, data } of ctx.event.subscribe()) {
      if (LOSES_CONTEXT.test(type)) on.forget(data?.sessionID);
      if (type === "session.execution.succeeded") on.stop(data.sessionID);
    }
  })();
}

export default { id: "tokenops", server, setup: safely(setup) };
