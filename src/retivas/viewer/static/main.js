// Starts each part of the page. state.js says how they work together.

import { messageOf } from "./api.js";
import { startCard } from "./card.js";
import { startCohort } from "./cohort.js";
import { startCompare } from "./compare.js";
import { startDropping } from "./dropping.js";
import { startFilters } from "./filters.js";
import { startKeys } from "./keys.js";
import { startNavigation } from "./navigation.js";
import { startOutbox } from "./outbox.js";
import { startPlot } from "./plot.js";
import { startPointer } from "./pointer.js";
import { startResults } from "./results.js";
import { startReview } from "./review.js";
import { startStage } from "./stage.js";
import { state, update } from "./state.js";
import { startStatus } from "./status.js";
import { startTable } from "./table.js";
import { startTools } from "./tools.js";
import { startVessels } from "./vessels.js";

addEventListener("unhandledrejection", ({ reason }) => update({ notice: messageOf(reason) }));
startStatus();
await startCohort();

startFilters();
startTable();
startPlot();
startDropping();

startStage();
startTools();
startPointer();
startKeys();
startCard();
startResults();
startVessels();
startReview();
startCompare();

startNavigation();
startOutbox(state.cohort?.folderId ?? "");
update({});
