"""The one parser of an agent's name, and what each kind of agent can do."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from cubist_agents import HasBestTurns, HasPriors, HasSearch, HasValues, make, search_with
from cubist_agents.names import parse
from cubist_agents.players.agent import can
from cubist_env import CubistError, Move, States


@pytest.fixture(autouse=True)
def in_a_folder_with_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lr=1,seed=2").mkdir()
    Path("lr=1,seed=2/policy.safetensors").touch()


@pytest.mark.parametrize(
    ("text", "label", "kind", "target", "options"),
    [
        (" Master , Budget=8", None, "builtin", "master", {"budget": 8}),
        ("a b = BUILTIN: ppo,deny=x,deny=y", "a b", "builtin", "ppo", {"deny": ["x", "y"]}),
        ("lr=1,seed=2,temperature=.5", None, "weights", "lr=1,seed=2", {"temperature": 0.5}),
        ("old=lr=1,seed=2", "old", "weights", "lr=1,seed=2", {}),
        ("a,b/bot.py:Bot,Tag='x,y'", None, "class", "a,b/bot.py:Bot", {"Tag": "x,y"}),
        ("mine=pack.bots:Bot,fast=true", "mine", "class", "pack.bots:Bot", {"fast": True}),
        ("CMD:node bot.js --depth=2,3", None, "program", "node bot.js --depth=2,3", {}),
        ("SB3:a,b.zip,normalize=N.pkl", None, "sb3", "a,b.zip", {"normalize": "N.pkl"}),
    ],
)
def test_a_name_is_taken_apart(text, label, kind, target, options):
    name = parse(text, labelled=True)
    assert (name.label, name.kind, name.target, name.options()) == (label, kind, target, options)


def test_a_pinned_name_means_the_same_beside_a_namesake():
    Path("greedy").touch()
    assert make(parse("greedy,deny=museum").pinned).name == "greedy,deny=museum"
    assert parse("./greedy").pinned == "./greedy"
    with pytest.raises(CubistError, match="write builtin:greedy or ./greedy"):
        make("greedy,deny=museum")


def test_an_option_that_does_not_fit_names_the_agents_that_take_it():
    with pytest.raises(CubistError, match="no temperature, which is for ppo, master, grandmaster$"):
        make("easy,temperature=1")


def test_each_agent_has_the_capabilities_of_its_networks():
    every = [HasValues, HasPriors, HasBestTurns, HasSearch]

    def capabilities(agent):
        return [each for each in every if can(agent, each)]

    assert capabilities(make("planner")) == capabilities(SimpleNamespace(values=[1])) == []
    assert capabilities(make("ppo")) == [HasPriors]
    assert capabilities(make("easy")) == [HasValues, HasBestTurns]
    assert capabilities(master := make("master")) == capabilities(search_with(master)) == every


def test_a_search_with_a_model_plans_nothing_where_no_move_is_due():
    agent, states = search_with(make("master"), 1), States.deal(2)
    waiting = states.apply([int(Move.parse("end"))] * 2)
    assert agent.plan_batch(states[:0]) == []
    assert agent.plan_batch(waiting) == [[], []]
    assert agent.act_batch(waiting).tolist() == [-1, -1]
