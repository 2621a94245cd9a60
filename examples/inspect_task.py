"""The puzzles as a task for Inspect. It needs `pip install inspect-ai`.

cubist puzzles --count 300 --split test --out test.jsonl
inspect eval examples/inspect_task.py -T puzzles="$PWD/test.jsonl" --model PROVIDER/MODEL
"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import Score, grouped, mean, scorer, stderr

from cubist_agents.text import grade


@scorer(metrics=[grouped(mean(), "difficulty"), stderr()])
def reward():
    async def score(state, target):
        if state.output.stop_reason == "max_tokens":
            return Score(value=0, explanation="The answer was cut off by the limit on tokens.")
        return Score(value=grade(state.metadata, state.output.completion))

    return score


@task
def cubist(puzzles):
    def sample(puzzle):
        return Sample(puzzle["prompt"], target=puzzle["best"], id=puzzle["id"], metadata=puzzle)

    return Task(json_dataset(str(puzzles), sample), scorer=reward())
