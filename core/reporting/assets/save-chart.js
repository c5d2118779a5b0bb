// Saves a Plotly chart as SVG or PNG, on the pages and in the report: dark on white, whatever the
// theme. Plotly's own download reads a blob: image, which the pages' policy refuses.
const PNG_SCALE = 3; // about 300 dots an inch, at a page's width
const [NARROWEST, MARGIN] = [640, 12];
const INK = "#0f1620";
const paperAxis = {
  automargin: true,
  gridcolor: "#e8ebef",
  zerolinecolor: "#aab1bb",
  title: { standoff: 8 },
};
const onPaper = {
  paper_bgcolor: "#ffffff",
  plot_bgcolor: "#ffffff",
  font: { family: "Helvetica, Arial, sans-serif", size: 12, color: INK },
  template: { layout: { xaxis: paperAxis, yaxis: paperAxis } },
};

function asSvg(plot) {
  const sides = Object.entries(plot.layout.margin).filter(([side]) => side.length === 1);
  const margin = Object.fromEntries(sides.map(([side, size]) => [side, size + MARGIN]));
  const figure = { data: plot.data, layout: { ...plot.layout, ...onPaper, margin } };
  const [width, height] = [Math.max(plot.clientWidth, NARROWEST), plot.clientHeight + 2 * MARGIN];
  return Plotly.toImage(figure, { format: "svg", width, height });
}

async function asPng(plot) {
  const image = new Image();
  image.src = await asSvg(plot);
  await image.decode();
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [image.width * PNG_SCALE, image.height * PNG_SCALE];
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/png");
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-save-chart]");
  const figure = button?.closest("section.lk-figure, [class*='st-key-figure-']");
  const plot = figure?.querySelector(".js-plotly-plot");
  if (!plot || event.detail > 1) return; // a double click saves once
  const link = document.createElement("a");
  link.download = button.dataset.saveChart;
  link.href = await (link.download.endsWith(".svg") ? asSvg : asPng)(plot);
  link.click();
});
