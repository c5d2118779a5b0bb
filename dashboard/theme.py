"""The light and dark themes. The browser's preference chooses; the menu overrides it."""

from pathlib import Path
from typing import Any

ASSETS = Path(__file__).with_name("assets")

# Streamlit writes white on the primary colour in both themes.
LIGHT = {
    "primaryColor": "#2468bd",
    "backgroundColor": "#ffffff",
    "secondaryBackgroundColor": "#f3f5f8",
    "textColor": "#0f1620",
    "linkColor": "#1b5cab",
    "borderColor": "#d5dce4",
}
DARK = {
    "primaryColor": "#3273c9",
    "backgroundColor": "#11161d",
    "secondaryBackgroundColor": "#1b232e",
    "textColor": "#e6ebf1",
    "linkColor": "#8bbcf7",
    "borderColor": "#34404f",
}

THEME: dict[str, Any] = {
    "theme.baseFontSize": 15,
    "theme.baseRadius": "0.5rem",
    "theme.headingFontSizes": ["1.7rem", "1.35rem", "1.15rem", "1.05rem", "1rem", "0.9rem"],
    "theme.headingFontWeights": [650, 600, 600, 600, 600, 600],
    "theme.paddingTop": "0.5rem",
    "theme.paddingBottom": "3rem",
    "theme.showWidgetBorder": True,
    **{f"theme.light.{option}": colour for option, colour in LIGHT.items()},
    **{f"theme.dark.{option}": colour for option, colour in DARK.items()},
}
