"""The forward pass, written once for numpy and for torch.

There are three stacks of BERT layers. The reader is a pretrained encoder's lower half, and is never
tuned. The sketcher and the aligner work on what it has read, and their attention also sees how each
two positions are related: a word names a column, a column belongs to a table, and so on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = Any  # of numpy or of torch
Floats = NDArray[np.float32]

HEAD_SIZE = 32
FEATURES = 48
RELATIONS = 48
_SHUT_OUT = -1e4


@dataclass(frozen=True)
class Encoded:
    """One input of the sketcher or the aligner."""

    states: Floats  # from the reader, a row for each position
    features: NDArray[np.bool_]  # positions by FEATURES
    relations: NDArray[np.uint8]  # positions by positions, each below RELATIONS

    def __len__(self) -> int:
        return len(self.states)

    def at(self, positions: Sequence[int] | NDArray[np.intp]) -> "Encoded":
        """A copy with these positions only."""
        kept = np.asarray(positions)
        return Encoded(self.states[kept], self.features[kept], self.relations[np.ix_(kept, kept)])


class Verdicts(NamedTuple):
    each: Array  # inputs by positions by what is said of a position
    whole: Array  # inputs by what is said of the whole input


class Network:
    """Training overrides the methods that differ between the two libraries."""

    def __init__(self, weights: Mapping[str, Array]):
        self.weights = weights

    def read(self, tokens: Sequence[int]) -> Floats:
        words = self.weights["reader.words"][list(tokens)]
        states = self.norm(words + self.weights["reader.places"][: len(tokens)], "reader.norm")[
            None
        ]
        for layer in self._layers("reader"):
            states = self._layer(states, layer)
        return np.asarray(states[0])

    def run(self, stack: str, inputs: Sequence[Encoded]) -> Verdicts:
        """`stack` is "sketcher" or "aligner"."""
        states, features, relations, padding = map(self.array, _padded(inputs))
        states = self.dropout(states + self.linear(features, f"{stack}.features"))
        related = self.one_hot(relations)
        for layer in self._layers(stack):
            states = self._layer(states, layer, related, padding)
        states = self.dropout(self.gelu(self.linear(states, f"{stack}.hidden")))
        whole = self.linear(states[:, 0], f"{stack}.whole")
        return Verdicts(
            self.linear(states, f"{stack}.each") if stack == "sketcher" else None, whole
        )

    def array(self, values: NDArray[Any]) -> Array:
        return values

    def one_hot(self, relations: Array) -> Array:
        return np.eye(RELATIONS, dtype=np.float32)[relations]

    def linear(self, x: Array, name: str) -> Array:
        rows = x.reshape(-1, x.shape[-1]) @ self.weights[f"{name}.weight"].T
        return rows.reshape(*x.shape[:-1], -1) + self.weights[f"{name}.bias"]

    def norm(self, x: Array, name: str) -> Array:
        centred = x - x.mean(-1, keepdims=True)
        scaled = centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-12)
        return scaled * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def gelu(self, x: Array) -> Array:
        return 0.5 * x * (1 + np.tanh(0.7978845608 * x * (1 + 0.044715 * x * x)))

    def softmax(self, x: Array) -> Array:
        raised = np.exp(x - x.max(-1, keepdims=True))
        return raised / raised.sum(-1, keepdims=True)

    def dropout(self, x: Array) -> Array:
        return x

    def _layers(self, stack: str) -> list[str]:
        names = (f"{stack}.{number}" for number in count())
        return list(takewhile(lambda it: f"{it}.up.weight" in self.weights, names))

    def _layer(self, x: Array, name: str, related: Array = None, padding: Array = None) -> Array:
        attended = self.linear(self._attend(x, name, related, padding), f"{name}.mix")
        x = self.norm(x + self.dropout(attended), f"{name}.mix_norm")
        fed = self.linear(self.gelu(self.linear(x, f"{name}.up")), f"{name}.down")
        return self.norm(x + self.dropout(fed), f"{name}.down_norm")

    def _attend(self, x: Array, name: str, related: Array, padding: Array) -> Array:
        """Attention with relative representations (Shaw et al., 2018)."""
        queries, keys, values = (
            self.linear(x, f"{name}.{part}").reshape(*x.shape[:2], -1, HEAD_SIZE)
            for part in ("query", "key", "value")
        )
        queries = queries * HEAD_SIZE**-0.5
        scores = queries.swapaxes(1, 2) @ keys.swapaxes(1, 2).swapaxes(2, 3)
        if related is not None:
            by_relation = self.linear(queries, f"{name}.relation_keys")
            by_relation = by_relation + self.weights[f"{name}.relation_bias"]
            scores = scores + (by_relation @ related.swapaxes(2, 3)).swapaxes(1, 2) + padding
        shares = self.softmax(scores)
        gathered = (shares @ values.swapaxes(1, 2)).swapaxes(1, 2)
        if related is not None:
            of_relations = shares.swapaxes(1, 2) @ related
            gathered = gathered + self.linear(of_relations, f"{name}.relation_values")
        return gathered.reshape(x.shape)


def _padded(inputs: Sequence[Encoded]) -> tuple[NDArray[Any], ...]:
    shape = (len(inputs), max(map(len, inputs)))
    states = np.zeros((*shape, inputs[0].states.shape[1]), np.float32)
    features = np.zeros((*shape, FEATURES), np.float32)
    relations = np.zeros((*shape, shape[1]), np.int64)
    padding = np.full(shape, _SHUT_OUT, np.float32)
    for row, it in enumerate(inputs):
        states[row, : len(it)] = it.states
        features[row, : len(it)] = it.features
        relations[row, : len(it), : len(it)] = it.relations
        padding[row, : len(it)] = 0
    return states, features, relations, padding[:, None, None]
