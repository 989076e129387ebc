"""The ranker: scores each element, looks again in the light of its rivals, and scores "none of them"."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from cog_tool.local.encoder import WIDTH
from training.ranker.examples import Example

EPOCHS, BATCH = 8, 96
_HIDDEN, _GIST = 64, 8
_RIVALS = 28  # Training looks only at each case's strongest elements, chosen anew every few epochs.
_CHOOSING_EPOCHS, _RANDOM_RIVALS = (1, 3, 5), 6
_FAR_BELOW = -1e4


class Ranker(nn.Module):
    def __init__(self, mean: torch.Tensor, spread: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("spread", spread)
        self.gist = nn.Sequential(nn.Dropout(0.4), nn.Linear(WIDTH, _GIST), nn.Tanh())
        self.own = nn.Sequential(
            nn.Linear(len(mean) + _GIST, 2 * _HIDDEN), nn.SiLU(), nn.Dropout(0.15),
            nn.Linear(2 * _HIDDEN, _HIDDEN), nn.SiLU(),
        )  # fmt: skip
        self.first, self.direct = nn.Linear(_HIDDEN, 1), nn.Linear(len(mean), 1)
        self.second = nn.Sequential(
            nn.Linear(2 * _HIDDEN, _HIDDEN // 2), nn.SiLU(), nn.Linear(_HIDDEN // 2, 1)
        )
        self.none = nn.Sequential(nn.Linear(_HIDDEN, _HIDDEN // 2), nn.SiLU(), nn.Linear(_HIDDEN // 2, 1))

    def forward(self, features: torch.Tensor, sentence: torch.Tensor, padding: torch.Tensor) -> torch.Tensor:
        features = (features - self.mean) / self.spread
        gist = self.gist(sentence)[:, None].expand(-1, features.shape[1], -1)
        own = self.own(torch.cat([features, gist], 2))
        first = self.first(own) + self.direct(features) + padding[..., None]
        field = (first.softmax(1) * own).sum(1, keepdim=True)
        scores = first + self.second(torch.cat([own, field.expand_as(own)], 2))
        return torch.cat([scores, self.none(field)], 1)[..., 0]


class Committee(nn.Module):
    """Rankers from different seeds. Where they disagree, the mean of their chances is rightly unsure."""

    def __init__(self, members: Sequence[Ranker]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, features: torch.Tensor, sentence: torch.Tensor) -> torch.Tensor:
        given = features[None], sentence[None], torch.zeros_like(features[None, :, 0])
        return torch.cat([member(*given).softmax(1) for member in self.members]).mean(0)

    def chances(self, features: np.ndarray, sentence: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self(torch.from_numpy(features), torch.from_numpy(sentence)).numpy()

    def write(self, path: Path) -> None:
        example = torch.zeros(3, len(self.members[0].mean)), torch.zeros(WIDTH)
        torch.onnx.export(self, example, path, input_names=["features", "sentence"], opset_version=17,
                          dynamic_axes={"features": {0: "elements"}}, dynamo=False)  # fmt: skip


def trained_committee(examples: Sequence[Example], names: Sequence[str], size: int) -> Committee:
    tables = [_aligned(example, names) for example in examples]
    right = np.concatenate([table[each.right[:-1]] for table, each in zip(tables, examples, strict=True)])
    sample = torch.from_numpy(np.concatenate([right, *tables[::100]])).float()
    # Rare flags keep their scale: dividing by a tiny spread would let a few cases dominate.
    mean, spread = sample.mean(0), sample.std(0).clamp(min=0.15) * 2
    members, rivals = [], None
    for seed in range(size):
        torch.manual_seed(seed)
        members.append(Ranker(mean, spread))
        rivals = _fit(members[-1], examples, tables, rivals)
    return Committee(members).eval()


def _aligned(example: Example, names: Sequence[str]) -> np.ndarray:
    columns = {name: index for index, name in enumerate(example.names)}
    padded = np.pad(example.table, ((0, 0), (0, 1)))
    return padded[:, [columns.get(name, -1) for name in names]]


def _shortlists(
    examples: Sequence[Example], tables: Sequence[np.ndarray], model: Ranker | None
) -> list[torch.Tensor]:
    """Features, padding and right answers. Without a model, the rivals are taken at random."""
    features = torch.zeros(len(tables), _RIVALS, tables[0].shape[1])
    padding, right = (
        torch.full((len(tables), _RIVALS), _FAR_BELOW),
        torch.zeros(len(tables), _RIVALS + 1, dtype=torch.bool),
    )
    for row, (example, table) in enumerate(zip(examples, tables, strict=True)):
        whole, hits = torch.from_numpy(table).float(), torch.from_numpy(example.right)
        scores = torch.rand(len(whole))
        if model:
            with torch.no_grad():
                scores = (
                    scores
                    + model(whole[None], torch.from_numpy(example.sentence)[None], scores[None] * 0)[0, :-1]
                )
        scores[torch.randperm(len(scores))[:_RANDOM_RIVALS]] += 100  # Or nothing would hold the rest down.
        scores[(scores + 1e4 * hits[:-1]).topk(min(3, int(hits[:-1].sum()))).indices] = -_FAR_BELOW
        kept = scores.topk(min(_RIVALS, len(scores))).indices
        features[row, : len(kept)], padding[row, : len(kept)] = whole[kept], 0
        right[row, : len(kept)], right[row, -1] = hits[kept], hits[-1]
    return [features, padding, right]


def _fit(
    model: Ranker, examples: Sequence[Example], tables: Sequence[np.ndarray], rivals: list | None
) -> list:
    sentences = torch.from_numpy(np.stack([example.sentence for example in examples]))
    weights = torch.tensor([example.weight for example in examples])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    steps = EPOCHS * -(-len(examples) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps, pct_start=0.1)
    rivals = rivals or _shortlists(examples, tables, None)
    for epoch in range(EPOCHS):
        if epoch in _CHOOSING_EPOCHS:
            rivals = _shortlists(examples, tables, model.eval())
        model.train()
        for batch in torch.randperm(len(examples)).split(BATCH):
            features, padding, right = (part[batch] for part in rivals)
            scores = model(features, sentences[batch], padding)
            losses = scores.logsumexp(1) - scores.masked_fill(~right, _FAR_BELOW).logsumexp(1)
            optimiser.zero_grad()
            (losses * weights[batch]).mean().backward()
            optimiser.step()
            schedule.step()
    return rivals
