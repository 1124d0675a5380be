"""Runs ordinary Python on unknown integers, down every path, so that Z3 can prove things of it.

A number is a Z3 integer, which suits products, or a bit-vector that grows so that it never wraps.
"""

import builtins
import operator
from functools import partial, reduce
from itertools import product

import bitwuzla
import z3

UNINTERPRETED = [z3.Function(name, *[z3.IntSort()] * 3) for name in ("times", "over", "modulo")]
_POWER = z3.Function("power", z3.IntSort(), z3.IntSort())
_LONGEST_SHIFT = 64
_STEPS = 5_000_000


class Paths:
    """`solver` holds the tests that the current path has passed.

    Unless `is_exact`, products and quotients are known only by `lemmas`, which is far faster.
    """

    current = None

    def __init__(self, *premises, is_exact=False):
        self.is_exact = is_exact
        self.solver = z3.SimpleSolver()
        self.solver.set("rlimit", _STEPS // 200)
        self.solver.add(*premises)

    def counterexample(self, claim):
        """`claim()` runs the code and gives a test. None if that is true on every path."""
        Paths.current, self._pending = self, [[]]
        while self._pending:
            self._plan, self._taken, self.obligations = self._pending.pop(), [], []
            self.products, self.quotients, self.amounts = [], [], []
            self.solver.push()
            try:
                goal = z3.And(True, claim(), *self.obligations)
                self.solver.add(z3.Not(goal))
                if (answer := _answer(self.solver)) != "unsat":
                    return answer
            finally:
                self.solver.pop()
        return None

    def branch(self, test):
        if z3.is_true(test := z3.simplify(test)) or z3.is_false(test):
            return z3.is_true(test)
        if len(self._taken) == len(self._plan):
            ways = [way for way in (False, True) if self._may_be(test == way)] or [True]
            self._pending += [[*self._taken, way] for way in ways[:-1]]
            self._plan = [*self._taken, ways[-1]]
        self._taken.append(is_true := self._plan[len(self._taken)])
        self.solver.add(test if is_true else z3.Not(test))
        return is_true

    def _may_be(self, test):
        return self.solver.check(test) != z3.unsat


def lemmas(times, over, modulo, products, quotients):
    """All that a proof may use of these three, on these pairs. A test proves it of the real."""
    for (a, b), (c, d) in product(products, repeat=2):
        for (x, y), (u, v) in (((a, b), (c, b)), ((c, b), (c, d))):
            growth, factor = (u - x, y) if y is v else (v - y, x)
            agree = z3.Or(z3.And(growth >= 0, factor >= 0), z3.And(growth <= 0, factor <= 0))
            yield z3.Implies(agree, times(x, y) <= times(u, v))
            oppose = z3.Or(z3.And(growth >= 0, factor <= 0), z3.And(growth <= 0, factor >= 0))
            yield z3.Implies(oppose, times(x, y) >= times(u, v))
    for a, b in products:
        yield z3.Implies(a == 1, times(a, b) == b)
    for a, b in quotients:
        quotient, rest = over(a, b), modulo(a, b)
        facts = quotient >= 0, quotient <= a, rest >= 0, rest < b, rest <= a
        yield z3.Implies(z3.And(a >= 0, b > 0), z3.And(*facts))
        for c, d in quotients:
            yield z3.Implies(z3.And(a >= 0, a <= c, d > 0, d <= b), quotient <= over(c, d))


def _answer(problem):
    """Bitwuzla is the faster on bits."""
    text = problem.sexpr()
    if "BitVec" in text:
        manager, options = bitwuzla.TermManager(), bitwuzla.Options()
        parser = bitwuzla.Parser(manager, options)
        parser.parse(text, True, False)
        solver = bitwuzla.Bitwuzla(manager, options)
        solver.assert_formula(*parser.bitwuzla().get_assertions())
        return str(solver.check_sat())
    whole = z3.SimpleSolver()
    whole.set("rlimit", _STEPS)
    whole.add(problem.assertions())
    whole.add(*lemmas(*UNINTERPRETED, Paths.current.products, Paths.current.quotients))
    return str(whole.check())


class Truth:
    def __init__(self, test):
        self.test = test

    def __bool__(self):
        return Paths.current.branch(self.test)

    def __eq__(self, other):
        return bool(self) == bool(other)

    def __index__(self):
        return int(bool(self))


def _alike(a, b, more=0):
    """As Z3 terms of one sort, with `more` bits to spare."""
    terms = [each.term if isinstance(each, Number) else operator.index(each) for each in (a, b)]
    if not any(map(z3.is_bv, terms)):
        return [z3.IntVal(each) if isinstance(each, int) else each for each in terms]
    width = more + builtins.max(t.size() if z3.is_bv(t) else t.bit_length() + 1 for t in terms)
    return [
        z3.SignExt(width - t.size(), t) if z3.is_bv(t) else z3.BitVecVal(t, width) for t in terms
    ]


def _binary(rule, more=0, result=None):
    def method(a, b):
        return (result or Number)(rule(*_alike(a, b, more)))

    return method, lambda a, b: method(b, a)


def _shift(a, amount, is_left):
    if not any(isinstance(each, Number) and z3.is_bv(each.term) for each in (a, amount)):
        if Paths.current.is_exact:
            return Number(a.term * (1 << amount) if is_left else a.term / (1 << amount))
        a, power = Number(_alike(a, 0)[0]), _power(amount)
        return a * power if is_left else choose(a < 0, -1 - (-1 - a) // power, a // power)
    if isinstance(amount, Number):
        Paths.current.obligations.append(holds(amount >= 0, amount <= _LONGEST_SHIFT))
    more = (_LONGEST_SHIFT if isinstance(amount, Number) else amount) * is_left
    return Number((operator.lshift if is_left else operator.rshift)(*_alike(a, amount, more)))


def _power(amount):
    """All that is used of 2 ** amount is that it starts at 1 and grows."""
    paths, (own, _) = Paths.current, _alike(amount, 0)
    paths.obligations.append(own >= 0)
    paths.solver.add(_POWER(0) == 1, _POWER(own) >= 1)
    for other in paths.amounts:
        paths.solver.add((own <= other) == (_POWER(own) <= _POWER(other)))
    paths.amounts.append(own)
    return Number(_POWER(own))


class Number:
    def __init__(self, term):
        self.term = term

    __add__, __radd__ = _binary(operator.add, 1)
    __sub__, __rsub__ = _binary(operator.sub, 1)
    __and__, __rand__ = _binary(operator.and_)
    __or__, __ror__ = _binary(operator.or_)
    __xor__, __rxor__ = _binary(operator.xor)
    __lt__, __gt__ = _binary(operator.lt, result=Truth)
    __le__, __ge__ = _binary(operator.le, result=Truth)

    def __eq__(self, other):
        return other is not None and Truth(operator.eq(*_alike(self, other)))

    def __ne__(self, other):
        return Truth(operator.ne(*_alike(self, other)))

    def __mul__(self, other):
        assert not z3.is_bv(self.term)
        if isinstance(other, int) or Paths.current.is_exact:
            return Number(operator.mul(*_alike(self, other)))
        Paths.current.products.append((self.term, other.term))
        return Number(UNINTERPRETED[0](self.term, other.term))

    __rmul__ = __mul__

    def __floordiv__(self, other):
        assert not z3.is_bv(self.term)
        return self._divided(other, operator.truediv, UNINTERPRETED[1])

    def _divided(self, other, true_rule, uninterpreted):
        if isinstance(other, int) and other > 0 and true_rule is operator.mod:
            return Number(self.term % other)
        Paths.current.obligations.append(holds(other > 0))
        Paths.current.quotients.append(pair := _alike(self, other))
        if Paths.current.is_exact or isinstance(other, int):
            Paths.current.solver.add(uninterpreted(*pair) == true_rule(*pair))
        return Number(uninterpreted(*pair))

    def __rfloordiv__(self, other):
        return Number(z3.IntVal(other)) // self

    def __mod__(self, other):
        if z3.is_bv(self.term):
            assert other.bit_count() == 1
            return self & other - 1
        return self._divided(other, operator.mod, UNINTERPRETED[2])

    def __lshift__(self, amount):
        return _shift(self, amount, True)

    def __rshift__(self, amount):
        return _shift(self, amount, False)

    def __rlshift__(self, number):
        return _shift(number, self, True)

    def __rrshift__(self, number):
        return _shift(number, self, False)

    def __neg__(self):
        return 0 - self

    def __abs__(self):
        return choose(self < 0, -self, self)

    def __bool__(self):
        return bool(self != 0)

    def bit_length(self):
        size, length = abs(self), Number(z3.BitVecVal(0, 9))
        for place in range(self.term.size()):
            length = choose(size >= 1 << place, place + 1, length)
        return length


def holds(*tests):
    return z3.And(True, *(each.test if isinstance(each, Truth) else each for each in tests))


def choose(test, a, b):
    if not isinstance(test, Truth):
        return a if test else b
    return Number(z3.If(test.test, *_alike(a, b)))


def _extreme(is_better, *given):
    """The built-in would make a path for each winner."""
    return reduce(lambda a, b: choose(is_better(b, a), b, a), given if given[1:] else given[0])


least, greatest = partial(_extreme, operator.lt), partial(_extreme, operator.gt)
