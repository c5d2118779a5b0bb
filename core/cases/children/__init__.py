"""Child safety: members' ages, approaches to children, and what moderators are shown of them."""
