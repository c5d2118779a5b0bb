"""The methods of the papers behind the product, rebuilt to be measured beside ours."""
