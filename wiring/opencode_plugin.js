// Written by TokenOps $VERSION, which rewrites it: edits here are lost.
// Remove it with `tokenops hooks uninstall --client opencode`, or delete the file.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";

const WIRED = $WIRED;

// Runs one hook. A missing program, a timeout or unreadable output is no objection.
function run(hook, payload) {
  return new Promise((resolve) => {
    if (!WIRED.hooks[hook]) return resolve("");
    const [program, ...before] = WIRED.launcher;
    const child = spawn(program, [...before, ...WIRED.hooks[hook]], {
      stdio: ["pipe", "pipe", "ignore"],
      // `opencode run` ends its own processes as soon as the turn does.
      detached: hook === "coach" && process.platform !== "win32",
      windowsHide: true,
    });
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      resolve("");
    }, WIRED.timeout * 1000);
    let output = "";
    child.stdout.on("data", (chunk) => (output += chunk));
    child.on("error", () => resolve(""));
    child.on("close", (code) => {
      clearTimeout(timer);
      resolve(code === 0 ? output : "");
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  })
    .then((output) => JSON.parse(output) ?? {})
    .catch(() => ({}));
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
    uses: (session, provider, model) => models.set(session, { provider, model }),
    prompt: (session, prompt) => ask("route-guard", "UserPromptSubmit", session, { prompt }),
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
      on.uses(input.sessionID, message.model?.providerID, message.model?.modelID);
      await on.prompt(input.sessionID, typed.map((part) => part.text).join("\n"));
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
      if (type === "session.step.started") on.uses(data.sessionID, data.model?.providerID, data.model?.id);
      if (type === "session.execution.succeeded") on.stop(data.sessionID);
    }
  })();
  await ctx.session.hook(
    "prompt",
    safely(async ({ sessionID, prompt }) => void (await on.prompt(sessionID, prompt.text))),
  );
}

export default { id: "tokenops", server, setup: safely(setup) };
