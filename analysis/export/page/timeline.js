// Thread lanes that zoom. A lane is a row of cells. Each has a length, a place, and either one band
// or pairs of a band and its thousandths.
'use strict';

const layout = {
    top : 22,
    pitch : 24,
    height : 20,
    labelShare : 0.25,
    mostLabel : 200
};
const shortestView = 1000;

function sumUp(lengths)
{
    let time = 0;
    return lengths.map(length => time += length);
}

// The index of the first of some ascending times that is after `time`.
function bisect(times, time)
{
    let [low, high] = [ 0, times.length ];
    while (low < high) {
        const middle = (low + high) >> 1;
        [low, high] = times[middle] > time ? [ low, middle ] : [ middle + 1, high ];
    }
    return low;
}

// Each band's share of a stretch of a lane.
function measure(lane, from, to)
{
    const shares = data.bands.map(() => 0);
    const {edges, cells} = lane;
    for (let i = Math.max(bisect(edges, from) - 1, 0); i < cells.length && edges[i] < to; i++) {
        const part = (Math.min(edges[i + 1], to) - Math.max(edges[i], from)) / (to - from);
        const pairs = Array.isArray(cells[i]) ? cells[i] : [ cells[i], 1000 ];
        for (let k = 0; k < pairs.length; k += 2)
            shares[pairs[k]] += part * pairs[k + 1] / 1000;
    }
    return shares;
}

class Timeline
{
    constructor(root)
    {
        this.lanes = data.lanes.map(
            lane => ({...lane, edges : sumUp(lane.lengths), changes : sumUp(lane.sampleGaps)}));
        const bar = add(root, 'div');
        addButton(bar, 'Zoom in', () => this.zoom(0.5, (this.from + this.to) / 2));
        addButton(bar, 'Zoom out', () => this.zoom(2, (this.from + this.to) / 2));
        addButton(bar, 'Show all', () => this.show(data.from, data.to));
        this.status = add(bar, 'output', {className : 'note'});
        this.canvas = add(root, 'canvas', {tabIndex : 0});
        this.canvas.setAttribute('aria-label', 'What each thread did');
        this.canvas.style.height = `${layout.top + this.lanes.length * layout.pitch}px`;
        this.addLegend(root);
        this.listen();
        this.show(data.from, data.to);
    }

    addLegend(root)
    {
        const legend = add(root, 'div', {className : 'legend'});
        for (const band of data.bands.filter(band => band.isUsed)) {
            const item = add(legend, 'span');
            add(item, 'i').style.background = band.color;
            item.append(band.label);
        }
        const isExact = this.lanes.every(lane => lane.places.length > 0);
        add(root, 'p', {
            className : 'note',
            textContent :
                'Drag to zoom, or hold Ctrl and scroll. The arrow keys move and zoom.' +
                    (isExact ? '' : ' Busy and folded lanes show averages, not each wait.'),
        });
    }

    get left()
    {
        return Math.round(Math.min(layout.mostLabel, layout.labelShare * this.canvas.clientWidth));
    }

    // The time that one pixel stands for.
    get scale()
    {
        return (this.to - this.from) / (this.canvas.clientWidth - this.left);
    }

    timeAt(x)
    {
        return Math.min(this.from + Math.max(x - this.left, 0) * this.scale, this.to);
    }

    show(from, to)
    {
        const length = Math.min(Math.max(to - from, shortestView), data.to - data.from);
        this.from = Math.max(Math.min(from, data.to - length), data.from);
        this.to = this.from + length;
        this.status.textContent = `${formatDuration(length)} from ${formatDuration(this.from)}`;
        this.draw();
    }

    zoom(factor, centre)
    {
        this.show(centre - (centre - this.from) * factor, centre + (this.to - centre) * factor);
    }

    move(parts)
    {
        const step = parts * (this.to - this.from);
        this.show(this.from + step, this.to + step);
    }

    drawRuler(context)
    {
        const {left, scale} = this;
        const least = 110 * scale;
        const decade = 10 ** Math.floor(Math.log10(least));
        const step = [ 1, 2, 5, 10 ].find(factor => factor * decade >= least) * decade;
        const decimals = Math.min(Math.max(9 - Math.floor(Math.log10(step)), 0), 9);
        for (let time = Math.ceil(this.from / step) * step; time < this.to; time += step) {
            const x = Math.round(left + (time - this.from) / scale);
            context.fillStyle = '#c0c0c0';
            context.fillRect(x, 0, 1, this.canvas.clientHeight);
            context.fillStyle = '#303030';
            context.fillText(`${(time / 1e9).toFixed(decimals)} s`, x + 4, 14);
        }
    }

    drawLane(context, lane, y)
    {
        const {left, scale} = this;
        context.fillStyle = '#303030';
        context.fillText(lane.name, 4, y + 14);
        context.clearRect(left - 4, y, this.canvas.clientWidth, layout.height);
        for (let x = 0, width = this.canvas.clientWidth - left; x < width; x++) {
            let bottom = y + layout.height;
            const from = this.from + x * scale;
            measure(lane, from, from + scale).forEach((share, band) => {
                if (share <= 0)
                    return;
                context.fillStyle = data.bands[band].color;
                bottom -= share * layout.height;
                context.fillRect(left + x, bottom, 1, share * layout.height);
            });
        }
    }

    draw()
    {
        const {canvas} = this;
        canvas.width = canvas.clientWidth * devicePixelRatio;
        canvas.height = canvas.clientHeight * devicePixelRatio;
        const context = canvas.getContext('2d');
        context.scale(devicePixelRatio, devicePixelRatio);
        context.font = '12px monospace';
        this.drawRuler(context);
        this.lanes.forEach((lane, i) =>
                               this.drawLane(context, lane, layout.top + i * layout.pitch));
        if (this.drag) {
            context.fillStyle = '#0072b240';
            context.fillRect(this.drag.from, 0, this.drag.to - this.drag.from, canvas.clientHeight);
        }
    }

    describe(x, y)
    {
        const lane = this.lanes[Math.floor((y - layout.top) / layout.pitch)];
        if (!lane || x < this.left)
            return lane?.name ?? '';
        const time = this.timeAt(x);
        const cell = bisect(lane.edges, time) - 1;
        const lines = [ lane.name ];
        if (lane.places[cell] !== undefined && lane.lengths[cell + 1] >= this.scale) {
            const isRunning = lane.cells[cell] === 0;
            const place =
                isRunning ? lane.samples[bisect(lane.changes, time) - 1] : lane.places[cell];
            const label = data.bands[lane.cells[cell]].label;
            lines.push(`${label} for ${formatDuration(lane.lengths[cell + 1])}`, data.names[place]);
        } else {
            measure(lane, time, time + this.scale)
                .forEach((share, band) =>
                             lines.push(share >= 0.005 &&
                                        `${data.bands[band].label}: ${Math.round(100 * share)}%`));
        }
        return lines.filter(Boolean).join('\n');
    }

    endDrag()
    {
        const {from, to} = this.drag ?? {from : 0, to : 0};
        this.drag = null;
        if (Math.abs(to - from) > 3)
            this.show(this.timeAt(Math.min(from, to)), this.timeAt(Math.max(from, to)));
        else
            this.draw();
    }

    listen()
    {
        const {canvas} = this;
        canvas.onpointerdown = event => {
            this.drag = {from : event.offsetX, to : event.offsetX};
            canvas.setPointerCapture(event.pointerId);
        };
        canvas.onpointermove = event => {
            showTip(event, this.drag ? '' : this.describe(event.offsetX, event.offsetY));
            if (this.drag) {
                this.drag.to = event.offsetX;
                this.draw();
            }
        };
        canvas.onpointerup = canvas.onpointercancel = () => this.endDrag();
        canvas.onpointerleave = event => showTip(event, '');
        canvas.onwheel = event => {
            const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
            if (event.ctrlKey)
                this.zoom(2 ** (event.deltaY / 200), this.timeAt(event.offsetX));
            else if (isSideways)
                this.move(event.deltaX / canvas.clientWidth);
            return !event.ctrlKey && !isSideways;
        };
        canvas.onkeydown = event => {
            const action = {
                ArrowLeft : () => this.move(-0.2),
                ArrowRight : () => this.move(0.2),
                ArrowUp : () => this.zoom(0.5, (this.from + this.to) / 2),
                ArrowDown : () => this.zoom(2, (this.from + this.to) / 2),
            }[event.key];
            action?.();
            return !action;
        };
        addEventListener('resize', () => this.draw());
    }
}

if (data.lanes.length > 0) {
    const root = document.getElementById('timeline');
    root.replaceChildren();
    const timeline = new Timeline(root);
    for (const finding of document.querySelectorAll('[data-from]')) {
        addButton(finding, 'Show in the timeline', () => {
            timeline.show(Number(finding.dataset.from), Number(finding.dataset.to));
            root.scrollIntoView({block : 'center'});
        });
    }
}
