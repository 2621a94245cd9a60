"""Train a language model on puzzles with TRL's GRPO. It needs `pip install trl`.

    cubist puzzles --count 1000 --difficulty easy --out train.jsonl
    cubist puzzles --count 300 --difficulty easy --split test --out test.jsonl
    python examples/grpo.py train.jsonl test.jsonl

The defaults suit a small model on a CPU. It reads only its tray, its artists and the cards that it
has all but finished. It first imitates best lines, since GRPO learns nothing while all earn 0.
"""

import argparse
import re
from statistics import mean, stdev

import torch
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback, pipeline, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from cubist_agents.text import grade

TOKENS = 20  # the most in an answer


def prepared(puzzle):
    """A model that can reason is better given `puzzle["prompt"]`, which has the rules."""
    own, cards, *_ = puzzle["table"].split("\n\n")
    seat = re.search(r"seat \d", own)[0]
    kept = r"(?m)^(?:Tray: [^.]*|Workroom .(?:: empty)?| card . (?:is finished|needs [12] ).*)"
    artists = re.findall(rf"(?m)^(\d): [^,]*, cost \d, (.*); {seat} bid .*, ready", cards)
    lines = re.findall(kept, own) + [f"Artist {slot}: {effect}" for slot, effect in artists]
    prompt = "\n".join([*lines, "Turn:"])
    return {"prompt": prompt, "completion": f" {puzzle['best']}", "puzzle": puzzle}


def reward(completions, puzzle, **_):
    return [grade(each, f"Turn:{text}") for each, text in zip(puzzle, completions, strict=True)]


def report(stage, model, tokenizer, test):
    """The mean reward of one answer to each puzzle: sampled as GRPO samples, and greedy."""
    write = pipeline("text-generation", model.eval(), tokenizer=tokenizer, batch_size=16)
    ways = {"sampled": {"do_sample": True, "temperature": 1.0, "top_k": 0}}
    for name, way in (ways | {"greedy": {"do_sample": False}}).items():
        found = write(list(test["prompt"]), return_full_text=False, max_new_tokens=TOKENS, **way)
        rewards = reward([each[0]["generated_text"] for each in found], test["puzzle"])
        reach = 1.96 * stdev(rewards) / len(rewards) ** 0.5
        print(f"{stage}, {name}: reward {mean(rewards):.3f} ± {reach:.3f} on {len(test)} puzzles")


def main(train, test, model, imitate, steps, checks, out, seed, bf16):
    set_seed(seed)
    data = load_dataset("json", data_files={"train": train, "test": test}).map(prepared)
    train, test = (data[s].select_columns(["prompt", "completion", "puzzle"]) for s in data)
    tokenizer = AutoTokenizer.from_pretrained(model, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(model, dtype="float32")
    usual = {"output_dir": out, "seed": seed, "bf16": bf16, "activation_checkpointing": False}
    usual |= {"save_strategy": "no", "report_to": "none", "use_cpu": not torch.cuda.is_available()}
    report("untrained", model, tokenizer, test)

    settings = SFTConfig(learning_rate=2e-4, warmup_steps=10, num_train_epochs=1, **usual)
    SFTTrainer(
        model, settings, train_dataset=train.take(imitate), processing_class=tokenizer
    ).train()
    report("after imitation", model, tokenizer, test)

    class Curve(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            if state.global_step % max(steps // checks, 1) == 0:
                report(f"after {state.global_step} steps of GRPO", model, tokenizer, test)

    usual |= {"per_device_train_batch_size": 8, "gradient_accumulation_steps": 2}
    settings = GRPOConfig(
        learning_rate=2e-5, max_steps=steps, max_completion_length=TOKENS, **usual
    )
    trainer = GRPOTrainer(
        model,
        reward,
        settings,
        train.skip(imitate),
        processing_class=tokenizer,
        callbacks=[Curve()],
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--imitate", type=int, default=600, help="puzzles to imitate first")
    parser.add_argument("--steps", type=int, default=60, help="of GRPO, with 16 answers each")
    parser.add_argument("--checks", type=int, default=3)
    parser.add_argument("--out", default="runs/grpo")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bf16", action="store_true", help="faster, on hardware that has it")
    main(**vars(parser.parse_args()))
