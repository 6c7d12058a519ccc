"""Invents one conversation: what is asked, what the agent does, and what that costs in tokens."""

from collections.abc import Iterator
from random import Random
from typing import Any
from zlib import crc32

from .material import CODE, LAYERS, PROMPTS, PROSE, TOPICS, token, uuid
from .work import Call, Prompt, Session, Turn

SECOND, MINUTE, HOUR = 1000, 60_000, 3_600_000
LONGEST_PROMPT = 25 * MINUTE  # the longest plan, with every turn at its slowest
SYSTEM_TOKENS, COMPACT_AT_TOKENS = 19_000, 120_000
# The agents that also delegate, compact, re-read and get interrupted, and their subagents' models.
SUBAGENT_MODELS = {"claude-code": "claude-haiku-5-5", "codex": "codex-auto-review"}
SHARES = {
    "lookup": 22,
    "research": 12,
    "edit": 40,
    "deep": 10,
    "rejection": 5,
    "acknowledgement": 9,
}


class Conversation:
    def __init__(self, rng: Random, session: Session, at: int) -> None:
        self.rng, self.session, self.at = rng, session, at
        self.context, self.cached = SYSTEM_TOKENS, 0
        self.topics = rng.sample(TOPICS, 3)
        self.in_context: set[str] = set()  # files read whole and not changed since
        self.will_reread = session.agent in SUBAGENT_MODELS and not session.parent_id
        self.subagents: list[Session] = []

    def run(self, prompts: int, until: int) -> list[Session]:
        """The session and its subagents. No prompt starts that could run past `until`."""
        rng, asked, self.subagents = self.rng, self.session.prompts, []
        while len(asked) < prompts and self.at < until - LONGEST_PROMPT:
            kind = rng.choices(list(SHARES), list(SHARES.values()))[0] if asked else "research"
            self._ask("rejection" if asked and asked[-1].interrupted else kind)
            if rng.random() < 0.05:  # a break that outlasts the cache
                self.at, self.cached = self.at + rng.randint(HOUR + MINUTE, 2 * HOUR), 0
            self.at += rng.randint(20 * SECOND, 4 * MINUTE)
        return [self.session, *self.subagents] if asked else []

    def loop(self, attempts: int, pause: int) -> None:
        """One prompt, and an agent that edits and fails with nobody there to stop it."""
        file = f"src/{self.topics[0]}/{LAYERS[0]}.py"
        prompt = Prompt(uuid(self.rng), self.at, f"Fix the flaky test of {file}. Do not give up.")
        for _ in range(attempts):
            self._respond(prompt, "edit", file)
            self._respond(prompt, "fail", file)
            self.at += pause
        prompt.ended, prompt.interrupted = self.at, True
        self.session.prompts.append(prompt)

    def _ask(self, kind: str) -> None:
        rng, session, topic = self.rng, self.session, self.rng.choice(self.topics)
        files = [f"src/{topic}/{layer}.py" for layer in rng.sample(LAYERS, 4)]
        text = rng.choice(PROMPTS[kind].split("|")).format(topic=topic, file=files[0])
        prompt, plan = Prompt(uuid(rng), self.at, text), list(self._plan(kind, files))
        if session.agent in SUBAGENT_MODELS and not session.parent_id:
            if self.context > COMPACT_AT_TOKENS:
                prompt.compacted, self.context = self.context, SYSTEM_TOKENS + 5000
                self.cached, self.in_context = 0, set()
            if rng.random() < 0.06:
                prompt.interrupted, plan = True, plan[: rng.randrange(1, len(plan))]
            elif kind in ("research", "deep") and rng.random() < 0.45:
                plan.insert(0, ("delegate", files[0]))
        for action, file in plan:
            self._respond(prompt, action, file)
        prompt.ended = self.at
        session.prompts.append(prompt)

    def _plan(self, kind: str, files: list[str]) -> Iterator[tuple[str, str]]:
        """One action for each turn, and the file it is about."""
        rng, first = self.rng, files[0]
        if kind in ("research", "deep") or rng.random() < 0.4:
            yield "search", first
        if kind in ("lookup", "research"):
            yield from (("read", file) for file in files[: 1 + 2 * (kind == "research")])
        else:
            for file in files[: rng.randint(3, 4) if kind == "deep" else rng.choice([1, 2, 2, 2])]:
                yield from (("read", file), ("edit", file))
            for _ in range(rng.choice([0, 0, 1, 1, 2])):
                yield from (("fail", first), ("edit", first))
            yield "pass", first
            if kind == "acknowledgement" or rng.random() < 0.25:
                yield "commit", first
        yield "reply", first

    def _respond(self, prompt: Prompt, action: str, file: str) -> None:
        rng, agent = self.rng, self.session.agent
        output = int(rng.triangular(60, 2000 if action in ("edit", "reply") else 500, 100))
        reasoning = output * {"low": 1, "medium": 3, "high": 5}[self.session.effort] // 10
        fresh = self.context - self.cached
        uncached = fresh if agent == "gemini-cli" else rng.randint(1, 9)
        self.at += rng.randint(2 * SECOND, 12 * SECOND) + output * 15
        counts = (uncached, output, self.cached, fresh - uncached, reasoning)
        turn = Turn(token(rng), self.at, *counts, PROSE[: output if action == "reply" else 0], [])
        if action == "delegate":
            self._delegate()
        # Codex's reviewer starts by itself, with no tool call.
        if action != "reply" and (action, agent) != ("delegate", "codex"):
            turn.calls.append(self._call(action, file))
        self.at += rng.randint(20, 90) * SECOND if action in ("pass", "fail") else SECOND
        self.cached = self.context
        self.context += output + sum(len(call.result) for call in turn.calls) // 4
        prompt.turns.append(turn)

    def _delegate(self) -> None:
        rng, parent = self.rng, self.session
        model = SUBAGENT_MODELS[parent.agent]
        session = Session(parent.agent, uuid(rng), parent.directory, parent.branch, model, "low")
        session.parent_id = parent.id
        subagent = Conversation(rng, session, self.at + SECOND)
        subagent._ask("research")
        self.at = subagent.at
        self.subagents.append(session)

    def _call(self, action: str, file: str) -> Call:
        rng, topic, path = self.rng, file.split("/")[1], str(self.session.directory / file)
        key, arguments = token(rng), dict[str, Any](file_path=path)
        if action == "read":
            if file in self.in_context and not self.will_reread:
                arguments |= {"offset": rng.randint(2, 90), "limit": rng.randint(30, 80)}
                return Call(key, "read", arguments, CODE[: arguments["limit"] * 35])
            self.will_reread &= file not in self.in_context
            self.in_context.add(file)
            return Call(key, "read", arguments, CODE[: 3000 + crc32(file.encode()) % 16_000])
        if action == "edit":
            self.in_context.discard(file)
            start = rng.randrange(20_000)
            old, new = CODE[start : start + 200], CODE[start + 200 : start + rng.randint(300, 1500)]
            arguments |= {"old_string": old, "new_string": new}
            return Call(key, "edit", arguments, f"Updated {file}.")
        if action == "search":
            pattern = f"{topic}_{rng.choice(LAYERS)}"
            return Call(key, "search", {"pattern": pattern}, CODE[: rng.randint(300, 4000)])
        if action == "delegate":
            arguments = {"subagent_type": "Explore", "prompt": f"Survey the {topic} code."}
            return Call(key, "agent", arguments, PROSE[:2500])
        command, result = f"pytest tests/{topic} -q", f"{rng.randint(20, 90)} passed"
        if action == "fail":
            result = f"{CODE[: rng.randint(1500, 6000)]}\n1 failed, {result}"
        elif action == "commit":
            command = f"git commit -am 'Rework the {topic} checks'"
            result = f"[{self.session.branch} {rng.getrandbits(28):07x}] Rework the {topic} checks"
        return Call(key, "shell", {"command": command}, result, failed=action == "fail")
