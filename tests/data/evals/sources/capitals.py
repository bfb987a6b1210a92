"""An offline Inspect task: four capitals, answered from a table by mockllm."""

import math

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, Scorer, Target, includes, mean, scorer
from inspect_ai.solver import TaskState

CASES = [
    ("france", "Paris", "train"),
    ("japan", "Tokyo", "test"),
    ("australia", "Canberra", "test"),
    ("peru", "Lima", "train"),
]
ANSWERS = {"france": "Paris", "japan": "Tokyo", "australia": "Sydney", "peru": "Lima"}


@scorer(metrics=[mean()])
def closeness(unscored: str = "") -> Scorer:
    """Score a correct answer 0.9, an incorrect one 0.25, and sample `unscored` NaN."""

    async def score(state: TaskState, target: Target) -> Score:
        if state.sample_id == unscored:
            return Score(value=math.nan)
        return Score(value=0.9 if target.text in state.output.completion else 0.25)

    return score


@task
def capitals(variant: str = "base") -> Task:
    """Build the task; `variant` is base, worse, epochs, slow or unscored."""
    seen_countries: set[str] = set()

    async def answer(messages: list[ChatMessage], *_: object) -> ModelOutput:
        country = messages[-1].text
        is_repeat = country in seen_countries
        seen_countries.add(country)
        text = ANSWERS[country]
        if country == "japan" and (variant == "worse" or is_repeat):
            text = "Kyoto"
        if country == "peru" and variant == "epochs":
            raise RuntimeError("no answer for peru")
        if country == "australia" and variant == "slow":
            await anyio.sleep(120)
        output = ModelOutput.from_content(model="mockllm", content=text)
        output.usage = ModelUsage(
            input_tokens=10, output_tokens=5, total_tokens=15, total_cost=0.002
        )
        return output

    scorers = {
        "epochs": [includes(), closeness()],
        "unscored": [closeness(unscored="japan")],
    }
    return Task(
        dataset=[
            Sample(id=name, input=name, target=capital, metadata={"split": split})
            for name, capital, split in CASES
        ],
        model=get_model("mockllm/model", custom_outputs=answer),
        scorer=scorers.get(variant, [includes()]),
    )
