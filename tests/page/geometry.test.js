import assert from "node:assert/strict";
import { test } from "node:test";
import * as geometry from "../../src/retivas/viewer/static/geometry.js";

const PANE = { width: 400, height: 300 };
const VIEW = { zoom: 2, centre: [100, 50] };

function assertNear(found, expected) {
  const [got, wanted] = [[found].flat(2), [expected].flat(2)];
  assert.ok(
    got.length === wanted.length && got.every((value, at) => Math.abs(value - wanted[at]) < 0.011),
    `${got} is not ${wanted}`,
  );
}

test("a place goes to the screen and back, from any pane", () => {
  assertNear(geometry.toScreen(VIEW, PANE, [110, 40]), [220, 130]);
  for (const pane of [0, 1, 2]) assertNear(geometry.toPhoto(VIEW, PANE, [220 + 400 * pane, 130], 3), [110, 40]);
  assertNear(geometry.toPhoto(VIEW, PANE, [620, 130]), [310, 40]); // a drag that leaves the only pane
});

test("zooming keeps the place under the pointer, also at its limit", () => {
  for (const factor of [0.5, 3, 1000]) {
    assertNear(geometry.toScreen(geometry.magnified(VIEW, factor, [110, 40]), PANE, [110, 40]), [220, 130]);
  }
  assertNear(geometry.toScreen(geometry.panned(VIEW, [7, -3]), PANE, [110, 40]), [227, 127]);
});

test("the whole view shows the photo, and the close view zone B", () => {
  const [left, top] = geometry.toScreen(geometry.wholeView({ width: 3000, height: 1000 }, PANE), PANE, [0, 0]);
  assert.ok(left > 0 && left < 10 && top > 0);
  const view = geometry.zoneView({ centre: [500, 500], diameter: 100 }, PANE);
  const [, zoneTop] = geometry.toScreen(view, PANE, [500, 350]);
  assert.ok(zoneTop > 0 && zoneTop < 30);
});

test("a click takes the nearest centreline, not the widest vessel", () => {
  const segments = [
    { line: [0, 0, 100, 0], reach: 8 },
    { line: [0, 9, 50, 9, 50, 9], reach: 1 },
  ];
  assert.equal(geometry.segmentAt(segments, [20, 7], 2), segments[1]);
  assert.equal(geometry.segmentAt(segments, [80, 7], 2), segments[0]);
  assert.equal(geometry.segmentAt(segments, [111, 0], 2), null);
});

test("a swap takes the vessel and the branches of its class", () => {
  const segments = [
    { number: 1, vessel: 1, parent: null, kind: "vein" },
    { number: 2, vessel: 1, parent: 1, kind: "vein" },
    { number: 3, vessel: 2, parent: 1, kind: "vein" },
    { number: 4, vessel: 3, parent: 2, kind: "artery" },
    { number: 5, vessel: 4, parent: 3, kind: "vein" },
  ];
  const taken = (index) => geometry.withBranches(segments, segments[index]).map(({ number }) => number);
  assert.deepEqual(
    [taken(1), taken(2)],
    [
      [1, 2, 3, 5],
      [3, 5],
    ],
  );
});

test("an outline is moved and scaled about its centre", () => {
  const old = { centre: [10, 20], diameter: 4, outline: [12, 20, 10, 23] };
  assertNear(geometry.placedOutline(old, { centre: [0, 0], diameter: 8 }).outline, [4, 0, 0, 6]);
  assertNear(geometry.placedOutline(null, { centre: [5, 5], diameter: 8 }).outline.slice(0, 2), [9, 5]);
});

test("an edge slides across the vessel and never passes the other", () => {
  const edges = [
    [0, 0],
    [6, 8],
  ];
  assertNear(geometry.withEdgeAt(edges, 1, [9 - 4, 12 + 3]), [
    [0, 0],
    [9, 12],
  ]);
  assertNear(geometry.withEdgeAt(edges, 0, [60, 80]), [
    [5.4, 7.2],
    [6, 8],
  ]);
  assertNear(geometry.widened(edges, 2), [
    [-3, -4],
    [9, 12],
  ]);
  assertNear(geometry.distance(...geometry.widened(edges, 0.001)), 1);
});

test("labels of crowded vessels do not cover one another", () => {
  const size = { width: 60, height: 16 };
  const labels = geometry.placeLabels(
    [0, 1, 2, 3, 4, 5].map((index) => [100 + 3 * index, 4 * index]),
    [0, 0],
    size,
  );
  assert.ok(labels.every(Boolean));
  for (const [index, [x, y]] of labels.entries()) {
    assert.ok(labels.slice(0, index).every((other) => Math.abs(other[0] - x) >= 60 || Math.abs(other[1] - y) >= 16));
  }
});

test("an axis has round ticks with room between them, even for one value", () => {
  assert.deepEqual(geometry.axis([0.61, 0.79], 0, 200, 48).ticks, [0.65, 0.7, 0.75]);
  assertNear(geometry.axis([3], 200, 0, 48).at(3), 100);
});
